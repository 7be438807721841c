package sandbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"sync"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Object is the metadata of an object in a cluster.
type Object struct {
	metav1.ObjectMeta
	Resource schema.GroupVersionResource
}

// Objects are objects by a key such as "deployments.apps/garden/gardenlet".
type Objects map[string]Object

// Keys returns the keys in order.
func (o Objects) Keys() []string {
	return slices.Sorted(maps.Keys(o))
}

// Without returns the objects whose keys are not among the others.
func (o Objects) Without(others Objects) Objects {
	rest := maps.Clone(o)
	maps.DeleteFunc(rest, func(key string, _ Object) bool { _, found := others[key]; return found })
	return rest
}

// Objects lists everything in the cluster.
func (c *Cluster) Objects(ctx context.Context) (Objects, error) {
	server, err := discovery.NewDiscoveryClientForConfig(c.Admin.RESTConfig())
	if err != nil {
		return nil, err
	}
	lists, err := server.ServerPreferredResources()
	if err != nil {
		return nil, err
	}
	stored := discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}
	resources, err := discovery.GroupVersionResources(discovery.FilteredBy(stored, lists))
	if err != nil {
		return nil, err
	}
	// The same Events are served twice.
	delete(resources, schema.GroupVersionResource{Group: "events.k8s.io", Version: "v1", Resource: "events"})
	return c.list(ctx, slices.Collect(maps.Keys(resources)))
}

func (c *Cluster) list(ctx context.Context, resources []schema.GroupVersionResource) (Objects, error) {
	server, err := metadata.NewForConfig(c.Admin.RESTConfig())
	if err != nil {
		return nil, err
	}
	var (
		lists   errgroup.Group
		mu      sync.Mutex
		objects = Objects{}
	)
	for _, resource := range resources {
		lists.Go(func() error {
			list, err := server.Resource(resource).List(ctx, metav1.ListOptions{})
			if err != nil {
				return client.IgnoreNotFound(err) // Its CRD has just gone.
			}
			mu.Lock()
			defer mu.Unlock()
			for _, item := range list.Items {
				item.ManagedFields = nil
				objects[path.Join(resource.GroupResource().String(), item.Namespace, item.Name)] = Object{item.ObjectMeta, resource}
			}
			return nil
		})
	}
	return objects, lists.Wait()
}

// purge removes, past their finalizers and controllers, the objects that choose picks. It starts from a list of all, and then
// looks only at the resources that had some, until none is left.
func (c *Cluster) purge(ctx context.Context, all Objects, choose func(Objects) Objects) error {
	// A namespace gets these two from controllers, perhaps after the first list.
	resources := []schema.GroupVersionResource{
		corev1.SchemeGroupVersion.WithResource("configmaps"), corev1.SchemeGroupVersion.WithResource("serviceaccounts"),
	}
	doomed := choose(all)
	for _, object := range doomed {
		if !slices.Contains(resources, object.Resource) {
			resources = append(resources, object.Resource)
		}
	}
	return Eventually(ctx, func() error {
		// Admission refuses some deletions until others are done, so a refusal is no reason to stop.
		refusal := c.removeAll(ctx, doomed)
		left, err := c.list(ctx, resources)
		if err != nil {
			return err
		}
		if doomed = choose(left); len(doomed) > 0 {
			return errors.Join(fmt.Errorf("cannot remove %v", doomed.Keys()), refusal)
		}
		return nil
	})
}

// removeAll brings each object one step closer to being gone.
func (c *Cluster) removeAll(ctx context.Context, objects Objects) error {
	server, err := metadata.NewForConfig(c.Admin.RESTConfig())
	if err != nil {
		return err
	}
	inhabited, groups := sets.New[string](), sets.New[string]()
	for _, object := range objects {
		inhabited.Insert(object.Namespace)
		groups.Insert(object.Resource.Group)
	}
	var removals errgroup.Group
	removals.SetLimit(16)
	for _, object := range objects {
		switch resource := object.Resource.Resource; {
		case (resource == "secrets" || resource == "workloadidentities") && groups.Has(gardencorev1beta1.GroupName):
			// The garden refuses any change to an object whose credentials are gone, even the removal of a finalizer.
		case resource != "namespaces" || object.DeletionTimestamp == nil:
			removals.Go(func() error { return remove(ctx, server, object) })
		case !inhabited.Has(object.Name):
			removals.Go(func() error { return c.finalizeNamespace(ctx, object) })
		}
	}
	return removals.Wait()
}

func remove(ctx context.Context, server metadata.Interface, object Object) error {
	objects := server.Resource(object.Resource).Namespace(object.Namespace)
	var err error
	if object.DeletionTimestamp == nil || len(object.Finalizers) == 0 {
		err = objects.Delete(ctx, object.Name, metav1.DeleteOptions{
			GracePeriodSeconds: new(int64(0)), PropagationPolicy: new(metav1.DeletePropagationBackground),
		})
	}
	// A CRD's finalizer is the API server's own, and needs no help.
	if err == nil && len(object.Finalizers) > 0 && object.Resource.Resource != "customresourcedefinitions" {
		_, err = objects.Patch(ctx, object.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
	}
	return client.IgnoreNotFound(err)
}

// finalizeNamespace spares an empty namespace the 5 s that its controller waits. Once the controller may have begun, it has to
// finish: it deletes by the namespace's name, and would sweep the next lease's namespace of that name. For a young
// namespace it may begin at once, since its wait for an earlier one of that name may just be ending.
func (c *Cluster) finalizeNamespace(ctx context.Context, object Object) error {
	namespace := &corev1.Namespace{}
	if err := c.Get(ctx, client.ObjectKey{Name: object.Name}, namespace); err != nil {
		return client.IgnoreNotFound(err)
	}
	since := namespace.DeletionTimestamp
	if since == nil || time.Since(since.Time) > 3*time.Second || since.Sub(namespace.CreationTimestamp.Time) < 7*time.Second {
		return nil
	}
	namespace.Finalizers, namespace.Spec.Finalizers = nil, nil
	return client.IgnoreNotFound(c.SubResource("finalize").Update(ctx, namespace))
}

// Pristine returns what a seed cluster holds before and between leases.
func (c *Cluster) Pristine() Objects {
	return maps.Clone(c.pristine)
}

// notePristine waits until a new cluster's controllers have nothing left to add, and remembers its contents.
func (c *Cluster) notePristine(ctx context.Context) error {
	return c.controllerManager.Await(ctx, func(ctx context.Context) (err error) {
		previous := c.pristine
		if c.pristine, err = c.Objects(ctx); err != nil {
			return err
		}
		if len(previous) != len(c.pristine) || len(changed(previous, c.pristine)) > 0 {
			return errors.New("the cluster's objects are still changing")
		}
		return nil
	})
}

// reset makes a seed cluster pristine, or says why it cannot: what was there at the start is not restored.
func (c *Cluster) reset(ctx context.Context) error {
	if err := c.StartAPIServer(ctx); err != nil {
		return err
	}
	all, err := c.Objects(ctx)
	if err != nil {
		return err
	}
	if keys := changed(c.pristine, all); len(keys) > 0 {
		return fmt.Errorf("a test has changed %v", keys)
	}
	return c.purge(ctx, all, func(objects Objects) Objects { return objects.Without(c.pristine) })
}

// changed returns the keys of the objects that are gone or have been written to.
func changed(before, after Objects) []string {
	return slices.DeleteFunc(before.Keys(), func(key string) bool {
		return before[key].ResourceVersion == after[key].ResourceVersion
	})
}
