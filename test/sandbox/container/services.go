package container

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"

	"github.com/gardener/gardener/pkg/utils/kubernetes/health"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Egress returns the HTTP CONNECT proxy through which the API server reaches its cluster. It leads a Service's address to a
// Ready pod, for webhooks, and a loopback address to this machine, for logs. It refuses any other.
func (r *Runtime) Egress(cluster client.Reader) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, req *http.Request) {
		backend, err := r.dial(req.Context(), cluster, req.RequestURI)
		if err != nil {
			http.Error(out, err.Error(), http.StatusServiceUnavailable)
			return
		}
		defer backend.Close()
		server, _, err := http.NewResponseController(out).Hijack()
		if err != nil {
			return
		}
		_, _ = io.WriteString(server, "HTTP/1.1 200 OK\r\n\r\n") // The relay notices a broken connection.
		relay(server, backend)
	})
}

func (r *Runtime) dial(ctx context.Context, cluster client.Reader, hostPort string) (net.Conn, error) {
	address, err := netip.ParseAddrPort(hostPort)
	if err != nil {
		return nil, err
	}
	if address.Addr().IsLoopback() {
		return (&net.Dialer{}).DialContext(ctx, "tcp", address.String())
	}
	var services corev1.ServiceList
	if err := cluster.List(ctx, &services, client.MatchingFields{"spec.clusterIP": address.Addr().String()}); err != nil {
		return nil, err
	}
	for _, service := range services.Items {
		for _, port := range service.Spec.Ports {
			if port.Port == int32(address.Port()) && len(service.Spec.Selector) > 0 {
				return r.dialService(ctx, cluster, &service, port)
			}
		}
	}
	return nil, fmt.Errorf("no Service selects pods for %s", address)
}

func (r *Runtime) dialService(ctx context.Context, cluster client.Reader, service *corev1.Service, port corev1.ServicePort) (net.Conn, error) {
	var pods corev1.PodList
	if err := cluster.List(ctx, &pods, client.InNamespace(service.Namespace), client.MatchingLabels(service.Spec.Selector)); err != nil {
		return nil, err
	}
	for _, pod := range pods.Items {
		if p, err := r.find(client.ObjectKeyFromObject(&pod)); err == nil && pod.DeletionTimestamp == nil && health.IsPodReady(&pod) {
			return p.Dial(ctx, containerPort(&pod.Spec.Containers[0], port.TargetPort))
		}
	}
	return nil, fmt.Errorf("the Service %s has no Ready pod that runs a process", client.ObjectKeyFromObject(service))
}
