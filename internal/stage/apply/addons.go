package apply

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	resourcesv1alpha1 "github.com/gardener/gardener/pkg/apis/resources/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/parallel"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/progress"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/statefile"
)

func (a *Applier) restoreStatus(ctx context.Context, action model.Action) error {
	err := a.setStatus(ctx, action.Ref, "/status", action.Manifest.Field("status"))
	if err == nil {
		progress.From(ctx).Infof("restored the state of %s", action.Ref)
	}
	return err
}

// setStatus replaces the value at a JSON pointer. A merge patch would drop the nulls in it.
func (a *Applier) setStatus(ctx context.Context, ref object.Ref, pointer string, value any) error {
	patch, err := json.Marshal([]map[string]any{{"op": "add", "path": pointer, "value": value}})
	if err != nil {
		return err
	}
	stub, err := a.Clusters.Stub(ref)
	if err == nil {
		err = a.Clusters.Seed.Status().Patch(ctx, stub.Unstructured, client.RawPatch(types.JSONPatchType, patch))
	}
	return cluster.Failed("writing the status of", ref, err)
}

func (a *Applier) disown(ctx context.Context, action model.Action) error {
	delivered, err := parallel.Map(ctx, append([]object.Ref{action.Ref}, action.Related...), a.deliveredBy)
	if err != nil {
		return err
	}
	own, moved := delivered[0], slices.Concat(delivered[1:]...)
	rest := slices.DeleteFunc(slices.Clone(own), func(x resourcesv1alpha1.ObjectReference) bool {
		return slices.ContainsFunc(moved, func(y resourcesv1alpha1.ObjectReference) bool {
			return x.GroupVersionKind().GroupKind() == y.GroupVersionKind().GroupKind() && x.Namespace == y.Namespace && x.Name == y.Name
		})
	})
	if len(rest) == len(own) {
		return nil
	}
	return client.IgnoreNotFound(a.setStatus(ctx, action.Ref, "/status/resources", rest))
}

func (a *Applier) deliveredBy(ctx context.Context, ref object.Ref) ([]resourcesv1alpha1.ObjectReference, error) {
	resource, err := cluster.Read[resourcesv1alpha1.ManagedResource](ctx, a.Clusters, ref)
	if resource == nil {
		return nil, err
	}
	return resource.Status.Resources, nil
}

func (a *Applier) save(ctx context.Context, refs []object.Ref) error {
	extensions, err := parallel.Map(ctx, refs, a.stateOf)
	if err != nil {
		return err
	}
	for _, extension := range extensions {
		if earlier := a.State.Find(extension.Ref()); earlier != nil {
			*earlier = extension
		} else {
			a.State.Extensions = append(a.State.Extensions, extension)
		}
	}
	if err := a.State.Write(); err != nil {
		return fmt.Errorf("writing the state file, with every Extension still in the cluster: %w", err)
	}
	return nil
}

func (a *Applier) stateOf(ctx context.Context, ref object.Ref) (saved statefile.Extension, err error) {
	extension, err := cluster.Read[extensionsv1alpha1.Extension](ctx, a.Clusters, ref)
	if extension == nil {
		return saved, cmp.Or(err, fmt.Errorf("someone deleted %s before its state was saved", ref))
	}
	saved = statefile.Extension{
		Namespace: ref.Namespace, Name: ref.Name, Type: extension.Spec.Type, UID: extension.UID,
		State: extension.Status.State, Resources: extension.Status.Resources,
	}
	for _, resource := range extension.Status.Resources {
		kind := schema.FromAPIVersionAndKind(resource.ResourceRef.APIVersion, resource.ResourceRef.Kind).GroupKind()
		named := object.Seed.Ref(kind, ref.Namespace, resource.ResourceRef.Name)
		live, err := a.Clusters.Get(ctx, named)
		if err != nil {
			return saved, err
		}
		if live == nil {
			return saved, failure.Unhealthy.New("%s names %s as part of its state, and that does not exist", ref, named)
		}
		saved.Objects = append(saved.Objects, live.Portable().Unstructured)
	}
	return saved, nil
}
