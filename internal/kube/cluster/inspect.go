package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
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

// Contents lists the metadata of everything in a namespace but its Events.
func (c *Cluster) Contents(ctx context.Context, namespace string) ([]metav1.PartialObjectMetadata, error) {
	ctx = context.WithValue(ctx, unwarnedKey{}, true) // Some kinds are deprecated, which is none of the user's doing.
	server, err := discovery.NewDiscoveryClientForConfigAndClient(c.Config, c.httpClient)
	if err != nil {
		return nil, err
	}
	groups, err := server.ServerPreferredNamespacedResourcesWithContext(ctx)
	if err != nil {
		return nil, fmt.Errorf("finding the cluster's kinds: %w", err)
	}

	var (
		contents []metav1.PartialObjectMetadata
		mutex    sync.Mutex
		lists    errgroup.Group
	)
	for _, group := range groups {
		for _, resource := range group.APIResources {
			if resource.Kind == "Event" || !slices.Contains(resource.Verbs, "list") || !slices.Contains(resource.Verbs, "delete") {
				continue
			}
			lists.Go(func() error {
				kind := schema.FromAPIVersionAndKind(group.GroupVersion, resource.Kind)
				list := &metav1.PartialObjectMetadataList{}
				list.SetGroupVersionKind(kind)
				if err := c.List(ctx, list, client.InNamespace(namespace)); err != nil && !IsAbsent(err) {
					return err
				}
				mutex.Lock()
				defer mutex.Unlock()
				for _, item := range list.Items {
					item.SetGroupVersionKind(kind)
					contents = append(contents, item)
				}
				return nil
			})
		}
	}
	err = lists.Wait()
	return contents, err
}
