// Package node plays a seed cluster's scheduler and its only kubelet. It knows only what is in the cluster, and leaves the
// running of containers to a Runtime.
package node

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The node's internal address and that of its pods are never dialled: the API server is told to use the external one.
const (
	nodeName = "sandbox"
	nodeIP   = "10.240.0.1"
	podIP    = "10.241.0.2"
)

// Config is the cluster that a node serves, and how it runs pods.
type Config struct {
	// Access and Client are an administrator's.
	Access *rest.Config
	Client client.Client
	// Serving is the certificate with which pod logs are served on loopback.
	Serving tls.Certificate
	Runtime Runtime
	// MaxBackOff is the longest pause between two crashes. A kubelet's is five minutes.
	MaxBackOff time.Duration
}

// Node runs the pods of one cluster.
type Node struct {
	config  Config
	stop    context.CancelFunc
	running sync.WaitGroup

	mu   sync.Mutex
	pods map[types.UID]*worker
	log  []string
}

// Start registers a node, and runs every pod of the cluster on it until Stop.
func Start(ctx context.Context, config Config) (*Node, error) {
	clientset, err := kubernetes.NewForConfig(config.Access)
	if err != nil {
		return nil, err
	}
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{config.Serving}})
	if err != nil {
		return nil, err
	}
	if err := config.Client.Create(ctx, nodeObject(listener.Addr().(*net.TCPAddr))); err != nil {
		_ = listener.Close()
		return nil, fmt.Errorf("registering the node: %w", err)
	}

	n := &Node{config: config, pods: map[types.UID]*worker{}}
	ctx, n.stop = context.WithCancel(context.WithoutCancel(ctx))

	routes := http.NewServeMux()
	routes.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", n.serveLog)
	server := &http.Server{Handler: routes}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	n.running.Go(func() { _ = server.Serve(listener) })

	pods := informers.NewSharedInformerFactory(clientset, 0).Core().V1().Pods().Informer()
	if _, err := pods.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(pod any) { n.observe(ctx, pod, false) },
		UpdateFunc: func(old, pod any) { n.replace(ctx, old, pod) },
		DeleteFunc: func(pod any) { n.observe(ctx, pod, true) },
	}); err != nil {
		n.Stop()
		return nil, err
	}
	n.running.Go(func() { pods.RunWithContext(ctx) })
	return n, nil
}

// Stop ends the node and its containers for good. Pods keep their status, and no longer terminate.
func (n *Node) Stop() {
	n.stop()
	n.running.Wait()
}

// replace handles an update, which after a lost watch may be another pod of the same name.
func (n *Node) replace(ctx context.Context, old, pod any) {
	if old.(*corev1.Pod).UID != pod.(*corev1.Pod).UID {
		n.observe(ctx, old, true)
	}
	n.observe(ctx, pod, false)
}

// observe gives a new pod its worker, and tells the worker when the pod is deleted.
func (n *Node) observe(ctx context.Context, object any, gone bool) {
	if tombstone, ok := object.(cache.DeletedFinalStateUnknown); ok {
		object = tombstone.Obj
	}
	pod := object.(*corev1.Pod)

	n.mu.Lock()
	defer n.mu.Unlock()
	w, known := n.pods[pod.UID]
	if !known {
		alive, kill := context.WithCancel(ctx)
		w = &worker{node: n, client: n.config.Client, pod: pod.DeepCopy(), kill: kill}
		n.pods[pod.UID] = w
		n.running.Go(func() {
			w.run(alive)
			<-alive.Done()
			w.remove(ctx)
		})
	}
	if gone || pod.DeletionTimestamp != nil {
		w.kill()
	}
	if gone {
		delete(n.pods, pod.UID)
	}
}

func nodeObject(kubelet *net.TCPAddr) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name:   nodeName,
			Labels: map[string]string{corev1.LabelTopologyRegion: "local", corev1.LabelTopologyZone: "local-a"},
		},
		Spec: corev1.NodeSpec{PodCIDR: "10.241.0.0/24"},
		Status: corev1.NodeStatus{
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			Addresses: []corev1.NodeAddress{
				{Type: corev1.NodeInternalIP, Address: nodeIP},
				{Type: corev1.NodeExternalIP, Address: kubelet.IP.String()},
			},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(kubelet.Port)}},
		},
	}
}
