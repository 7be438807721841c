package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/parallel"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

// Logs returns the last lines that a container wrote before it last ended.
func (c *Cluster) Logs(ctx context.Context, pod *corev1.Pod, container string, lines int64) (string, error) {
	pods, err := corev1client.NewForConfigAndClient(c.Config, c.httpClient)
	if err != nil {
		return "", err
	}
	options := &corev1.PodLogOptions{Container: container, Previous: true, TailLines: &lines, LimitBytes: new(int64(64 << 10))}
	logs, err := pods.Pods(pod.Namespace).GetLogs(pod.Name, options).DoRaw(ctx)
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(string(logs)), nil
}

// Serves reports whether the cluster has a kind. It takes one small request, where the mapper would read all of discovery.
func (c *Cluster) Serves(ctx context.Context, kind schema.GroupVersionKind) (bool, error) {
	server, err := discovery.NewDiscoveryClientForConfigAndClient(c.Config, c.httpClient)
	if err != nil {
		return false, err
	}
	group, err := server.ServerResourcesForGroupVersionWithContext(ctx, kind.GroupVersion().String())
	if err != nil {
		return false, IgnoreAbsent(err)
	}
	return slices.ContainsFunc(group.APIResources, func(resource metav1.APIResource) bool { return resource.Kind == kind.Kind }), nil
}

// Contents lists the metadata of everything in a namespace but its Events.
func (p Pair) Contents(ctx context.Context, namespace object.Ref) ([]*object.Object, error) {
	ctx = context.WithValue(ctx, noWarningsKey{}, true) // Some kinds are deprecated, which is none of the user's doing.
	c := p.Of(namespace.Side)
	server, err := discovery.NewDiscoveryClientForConfigAndClient(c.Config, c.httpClient)
	if err != nil {
		return nil, err
	}
	groups, err := server.ServerPreferredNamespacedResourcesWithContext(ctx)
	if err != nil {
		return nil, fmt.Errorf("finding the cluster's kinds: %w", err)
	}
	var kinds []object.Ref
	for _, group := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, groups) {
		for _, resource := range group.APIResources {
			if kind := schema.FromAPIVersionAndKind(group.GroupVersion, resource.Kind); kind.Kind != "Event" {
				kinds = append(kinds, namespace.Side.Ref(kind.GroupKind(), namespace.Name, ""))
			}
		}
	}
	contents, err := parallel.Map(ctx, kinds, func(ctx context.Context, kind object.Ref) ([]*object.Object, error) {
		objects, err := p.Metadata(ctx, kind)
		return objects, IgnoreAbsent(err)
	})
	return slices.Concat(contents...), err
}
