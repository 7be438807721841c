package addon

import (
	"context"
	"errors"
	"fmt"
	"slices"

	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	resourcesv1alpha1 "github.com/gardener/gardener/pkg/apis/resources/v1alpha1"
	"github.com/gardener/gardener/pkg/extensions"
	"github.com/gardener/gardener/pkg/utils/kubernetes/health"
	"github.com/gardener/gardener/pkg/utils/managedresources"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/apply"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/render/chart"
)

var clusterKind = schema.GroupKind{Group: object.ExtensionKind.Group, Kind: extensionsv1alpha1.ClusterResource}

var errNoShoot = errors.New("it has no class, and its namespace is not the control plane of a living Shoot")

func declaredResources(in *imports.Imports) []*Addon {
	var addons []*Addon
	for i, declared := range in.ManagedResources {
		resource := &resourcesv1alpha1.ManagedResource{Spec: resourcesv1alpha1.ManagedResourceSpec{KeepObjects: &declared.KeepObjects}}
		if *declared.Class != "" {
			resource.Spec.Class = declared.Class
		} else {
			// Without this label, it would block the deletion of its Shoot.
			resource.Labels = map[string]string{managedresources.LabelKeyOrigin: managedresources.LabelValueGardener}
		}
		ref := object.Seed.Ref(object.ManagedResourceKind, declared.Namespace, declared.Name)
		addons = append(addons, &Addon{
			Manifest: object.New(ref, resourcesv1alpha1.SchemeGroupVersion.Version, resource),
			Timeout:  declared.Timeout.Duration,
			render: func(ctx context.Context, addon *Addon, clusters cluster.Pair, registries model.Registries) error {
				objects, err := objectsOf(ctx, clusters, declared, registries)
				if err == nil {
					err = addon.pack(objects)
				}
				if err != nil {
					return fmt.Errorf("managedResources[%d] (%s): %w", i, declared.Name, err)
				}
				return nil
			},
		})
	}
	return addons
}

func objectsOf(
	ctx context.Context, clusters cluster.Pair, declared imports.ManagedResource, registries model.Registries,
) ([]*unstructured.Unstructured, error) {
	version, namespace, err := receiverOf(ctx, clusters, declared)
	if err != nil {
		return nil, err
	}
	if declared.Chart != "" {
		source, err := chart.Open(ctx, declared.Chart, registries)
		if err != nil {
			return nil, err
		}
		return source.Render(declared.Name, namespace, version, declared.Values)
	}
	objects := make([]*unstructured.Unstructured, len(declared.Manifests))
	for i, manifest := range declared.Manifests {
		objects[i] = &unstructured.Unstructured{}
		raw, err := manifest.MarshalJSON()
		if err != nil || objects[i].UnmarshalJSON(raw) != nil {
			return nil, failure.Invalid.New("manifests[%d] is not a Kubernetes object", i)
		}
	}
	return objects, nil
}

// receiverOf gives the Kubernetes version of the cluster that gets the objects, and a chart's namespace there.
func receiverOf(ctx context.Context, clusters cluster.Pair, declared imports.ManagedResource) (version, namespace string, err error) {
	if *declared.Class != "" {
		return clusters.SeedVersion(), declared.Namespace, nil
	}
	// A Shoot has no namespace of its control plane's name.
	if clusters.Seed == nil {
		return "", metav1.NamespaceSystem, nil
	}
	hosted, err := cluster.Read[extensionsv1alpha1.Cluster](ctx, clusters, object.Seed.Ref(clusterKind, "", declared.Namespace))
	if err != nil {
		return "", "", err
	}
	var shoot *gardencorev1beta1.Shoot
	if hosted != nil {
		if shoot, err = extensions.ShootFromCluster(hosted); err != nil {
			return "", "", err
		}
	}
	if shoot == nil || shoot.DeletionTimestamp != nil {
		return "", "", errNoShoot
	}
	return "v" + shoot.Spec.Kubernetes.Version, metav1.NamespaceSystem, nil
}

// judgeResource relies on the Secrets being named by their content: new content is a new generation.
func judgeResource(live *object.Object) verdict {
	resource, err := object.As[resourcesv1alpha1.ManagedResource](live)
	if err != nil {
		return verdict{missing: err.Error(), hopeless: true}
	}
	if len(resource.Status.Conditions) == 0 {
		return verdict{missing: fmt.Sprintf("no gardener-resource-manager has picked it up for class %q", live.Text("spec", "class"))}
	}
	// An apply that cannot finish leaves the observed generation behind, and its message names the object.
	if applied := v1beta1helper.GetCondition(resource.Status.Conditions, resourcesv1alpha1.ResourcesApplied); obstructed(applied) {
		return verdict{missing: "its objects are not applied: " + applied.Message}
	}
	err = health.CheckManagedResource(resource)
	if err == nil {
		err = health.CheckManagedResourceProgressing(resource)
	}
	if err != nil {
		return verdict{missing: err.Error()}
	}
	return verdict{}
}

// obstructed also holds during a retry, which turns the condition to Progressing but keeps the last attempt's reason and message.
func obstructed(applied *gardencorev1beta1.Condition) bool {
	return applied != nil && (applied.Status == gardencorev1beta1.ConditionFalse ||
		applied.Status == gardencorev1beta1.ConditionProgressing && applied.Reason != resourcesv1alpha1.ConditionApplyProgressing)
}

func releaseResource(ctx context.Context, r removal) error {
	switch {
	case r.live.Field("spec", "keepObjects") == true:
		return nil
	case r.manifest.Field("spec", "keepObjects") == true: // It is newer than the last reconcile.
		_, err := r.Clusters.Set(ctx, r.live.Ref(), true, "spec", "keepObjects")
		return err
	case r.manifest == nil:
		return disownMoved(ctx, r)
	}
	return nil
}

// disownMoved spares the objects that another add-on now delivers, as after a change of name. The resource manager deletes
// whatever the status lists, again and again while the other add-on brings it back.
func disownMoved(ctx context.Context, r removal) error {
	everywhere := object.Seed.Ref(object.ManagedResourceKind, "", "")
	ours, err := r.Clusters.List(ctx, everywhere, client.MatchingLabels{object.OwnerLabel: r.SeedName})
	if err != nil {
		return err
	}
	leaving, err := object.As[resourcesv1alpha1.ManagedResource](r.live)
	if err != nil {
		return err
	}
	moved := sets.New[object.Ref]()
	for _, live := range ours {
		other, err := object.As[resourcesv1alpha1.ManagedResource](live)
		if err != nil {
			return err
		}
		stays := !slices.ContainsFunc(r.all, func(deletion *apply.Change) bool { return deletion.Ref == live.Ref() })
		if stays && sameReceiver(leaving, other) {
			for _, delivered := range other.Status.Resources {
				moved.Insert(refOf(delivered))
			}
		}
	}
	rest := slices.DeleteFunc(slices.Clone(leaving.Status.Resources), func(delivered resourcesv1alpha1.ObjectReference) bool {
		return moved.Has(refOf(delivered))
	})
	if len(rest) == len(leaving.Status.Resources) {
		return nil
	}
	return setStatus(ctx, r.Clusters, r.live, "/status/resources", rest)
}

func sameReceiver(a, b *resourcesv1alpha1.ManagedResource) bool {
	return ptr.Equal(a.Spec.Class, b.Spec.Class) && (a.Spec.Class != nil || a.Namespace == b.Namespace)
}

func refOf(delivered resourcesv1alpha1.ObjectReference) object.Ref {
	return object.Seed.Ref(delivered.GroupVersionKind().GroupKind(), delivered.Namespace, delivered.Name)
}
