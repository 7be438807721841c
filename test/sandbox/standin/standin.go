// Package standin plays the one part of the sandbox that is not real: a seed cluster's scheduler and kubelet, and the
// gardenlet in its pods.
//
// It knows only what is in the cluster. A pod's gardenlet reads the mounted configuration, acts with the pod's
// ServiceAccount, and reaches the garden by Gardener's own bootstrap code.
package standin

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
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

// The cluster's only node. Its internal address is never dialled: the API server is told to use the external one.
const (
	nodeName = "sandbox"
	nodeIP   = "10.240.0.1"
	podIP    = "10.241.0.2"
)

// Cluster is the seed cluster that a stand-in serves.
type Cluster struct {
	// Config and Client are an administrator's.
	Config *rest.Config
	Client client.Client
	// Serving is the certificate with which pod logs are served on loopback.
	Serving tls.Certificate
	// GardenerSource is the directory of the Gardener module, which has the CRDs.
	GardenerSource string
	// DefaultVersion is the version of a gardenlet whose image has none in its tag.
	DefaultVersion string
}

// Stats is what a stand-in has done so far.
type Stats struct {
	// PodsStarted counts the gardenlet pods whose container has started, and Crashes how often one has exited by itself.
	PodsStarted, Crashes int
	// Bootstraps counts the certificates that gardenlets have obtained.
	Bootstraps int
	// Registrations counts how often a gardenlet has created the Seed.
	Registrations int
	// Leader is the name of the pod that leads, if any.
	Leader string
	// HealthyAt is when the leader last saw its Seed turn healthy.
	HealthyAt time.Time
}

// StandIn runs the pods of one cluster.
type StandIn struct {
	cluster Cluster
	script  script
	// leadership holds a token while a gardenlet leads.
	leadership chan struct{}

	stop    context.CancelFunc
	running sync.WaitGroup

	mu    sync.Mutex
	pods  map[types.UID]*worker
	stats Stats
	log   []string
}

// Start registers a node, and runs every pod of the cluster on it until Stop.
func Start(ctx context.Context, cluster Cluster) (*StandIn, error) {
	clientset, err := kubernetes.NewForConfig(cluster.Config)
	if err != nil {
		return nil, err
	}
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{cluster.Serving}})
	if err != nil {
		return nil, err
	}
	if err := cluster.Client.Create(ctx, node(listener.Addr().(*net.TCPAddr))); err != nil {
		_ = listener.Close()
		return nil, fmt.Errorf("registering the node: %w", err)
	}

	s := &StandIn{
		cluster:    cluster,
		script:     script{changed: make(chan struct{})},
		leadership: make(chan struct{}, 1),
		pods:       map[types.UID]*worker{},
	}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))

	routes := http.NewServeMux()
	routes.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", s.serveLog)
	server := &http.Server{Handler: routes}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	s.running.Go(func() { _ = server.Serve(listener) })

	pods := informers.NewSharedInformerFactory(clientset, 0).Core().V1().Pods().Informer()
	if _, err := pods.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(pod any) { s.observe(ctx, pod, false) },
		UpdateFunc: func(old, pod any) { s.replace(ctx, old, pod) },
		DeleteFunc: func(pod any) { s.observe(ctx, pod, true) },
	}); err != nil {
		s.Stop()
		return nil, err
	}
	s.running.Go(func() { pods.RunWithContext(ctx) })
	return s, nil
}

// Stop ends the stand-in for good, as if the node had lost its network: pods keep their status, and no longer terminate.
func (s *StandIn) Stop() {
	s.stop()
	s.running.Wait()
}

// Stats returns what has happened so far.
func (s *StandIn) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stats
}

// Log returns what all pods have logged, to explain a failed test.
func (s *StandIn) Log() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.log, "\n")
}

func (s *StandIn) count(change func(*Stats)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.stats)
}

// replace handles an update, which after a lost watch may be another pod of the same name.
func (s *StandIn) replace(ctx context.Context, old, pod any) {
	if old.(*corev1.Pod).UID != pod.(*corev1.Pod).UID {
		s.observe(ctx, old, true)
	}
	s.observe(ctx, pod, false)
}

// observe gives a new pod its worker, and tells the worker when the pod is deleted.
func (s *StandIn) observe(ctx context.Context, object any, gone bool) {
	if tombstone, ok := object.(cache.DeletedFinalStateUnknown); ok {
		object = tombstone.Obj
	}
	pod := object.(*corev1.Pod)

	s.mu.Lock()
	defer s.mu.Unlock()
	w, known := s.pods[pod.UID]
	if !known {
		alive, kill := context.WithCancel(ctx)
		w = &worker{StandIn: s, pod: pod.DeepCopy(), kill: kill}
		s.pods[pod.UID] = w
		s.running.Go(func() {
			w.run(alive)
			w.remove(ctx)
		})
	}
	if gone || pod.DeletionTimestamp != nil {
		w.kill()
	}
	if gone {
		delete(s.pods, pod.UID)
	}
}

func (s *StandIn) serveLog(out http.ResponseWriter, req *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.pods {
		if w.pod.Namespace != req.PathValue("namespace") || w.pod.Name != req.PathValue("pod") {
			continue
		}
		lines := w.lines
		if req.FormValue("previous") == "true" {
			lines = w.previousLines
		}
		if lines == nil {
			http.Error(out, fmt.Sprintf("pod %q has no such log", w.pod.Name), http.StatusBadRequest)
			return
		}
		if tail, err := strconv.Atoi(req.FormValue("tailLines")); err == nil {
			lines = lines[max(0, len(lines)-tail):]
		}
		for _, line := range lines {
			_, _ = fmt.Fprintln(out, line)
		}
		return
	}
	http.NotFound(out, req)
}

func node(kubelet *net.TCPAddr) *corev1.Node {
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
