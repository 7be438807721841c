// Package apply finds out what must change in single objects, and changes or removes them.
package apply

import (
	"context"
	"reflect"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/diff"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/progress"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

// Action is what happens to an object.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	// Replace deletes and creates, because a field that cannot change has to.
	Replace Action = "replace"
	Delete  Action = "delete"
)

// Change is one action on one object.
type Change struct {
	Action Action
	Ref    object.Ref
	// Live is the object in the snapshot, and Desired its manifest. Either may be nil.
	Live, Desired *object.Object
	// Result is what the object is expected to become and, once written, what it became.
	Result *object.Object
	// Refusal is the server's objection to a dry run of this change.
	Refusal error
	// Unlabelled permits deleting the object although it does not carry our label.
	Unlabelled bool
}

// Applier works on the objects of one seed.
type Applier struct {
	Clusters cluster.Pair
	SeedName string
	// Bare means that no controllers may be running in the clusters, so that a deletion which needs one would never end.
	Bare bool
}

// Compare returns the changes that make the live objects the desired ones.
func (a Applier) Compare(ctx context.Context, desired []*object.Object, live func(object.Ref) *object.Object) ([]*Change, error) {
	changes := make([]*Change, len(desired))
	comparisons, ctx := errgroup.WithContext(ctx)
	for i, manifest := range desired {
		comparisons.Go(func() (err error) {
			changes[i], err = a.compare(ctx, manifest, live(manifest.Ref()))
			return err
		})
	}
	err := comparisons.Wait()
	return slices.DeleteFunc(changes, func(change *Change) bool { return change == nil }), err
}

func (a Applier) compare(ctx context.Context, desired, live *object.Object) (*Change, error) {
	change := &Change{Action: Update, Ref: desired.Ref(), Live: live, Desired: desired, Result: desired}
	switch {
	case live == nil:
		change.Action = Create
		return change, nil
	// Nothing is replaced in the garden: it holds a Secret for as long as the Seed uses it, so the wait would never end.
	case live.Side == object.Seed && (live.Terminating() || changesImmutable(live, desired)):
		change.Action = Replace
		return change, a.tryCreate(ctx, change)
	case diff.Contains(live.Object, desired.Object) && !needsTakeOver(live, desired):
		return nil, nil
	}

	// Defaults and webhooks rewrite what we send, so only the server knows whether a difference is a change.
	result, err := a.Clusters.Apply(ctx, desired, client.DryRunAll)
	switch {
	case cluster.IsDenied(err):
		progress.From(ctx).Warn("Without the right to dry-run them, changes are estimated: removed fields may not show")
		if result = object.Overlay(live, desired); untouched(live, desired) {
			return nil, nil
		}
	case cluster.IsRefused(err):
		result, change.Refusal = object.Overlay(live, desired), err
	case err != nil:
		return nil, err
	default:
		result = a.afterTakeOver(ctx, live, result)
	}
	if object.Same(live, result) && !needsTakeOver(live, desired) {
		return nil, nil
	}
	for key := range surplusData(live, desired) {
		unstructured.RemoveNestedField(result.Object, "data", key)
	}
	change.Result = result
	return change, nil
}

// untouched reports that we applied this very manifest, and that nobody else has set a field since.
func untouched(live, desired *object.Object) bool {
	return live.Annotation(object.ChecksumAnnotation) == desired.Annotation(object.ChecksumAnnotation) &&
		!slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Manager != object.Manager && entry.Subresource != "status"
		})
}

// tryCreate makes sure that a replacement is acceptable before the working object is deleted for it.
func (a Applier) tryCreate(ctx context.Context, change *Change) error {
	err := a.Clusters.Of(change.Ref.Side).Create(ctx, change.Desired.Copy().Unstructured, client.DryRunAll)
	switch {
	case apierrors.IsAlreadyExists(err), cluster.IsDenied(err), change.Live.Terminating():
		return nil
	case cluster.IsRefused(err):
		change.Refusal = cluster.Failed("creating", change.Ref, err)
		return nil
	}
	return cluster.Failed("creating", change.Ref, err)
}

// changesImmutable knows each field of the chart's kinds that an update cannot change.
func changesImmutable(live, desired *object.Object) bool {
	sets := func(path ...string) bool { return !diff.Contains(live.Field(path...), desired.Field(path...)) }
	differs := func(path ...string) bool { return !reflect.DeepEqual(live.Field(path...), desired.Field(path...)) }

	switch live.Ref().GroupKind() {
	case object.ConfigMapKind, object.SecretKind:
		return sets("type") || live.Field("immutable") == true && (differs("data") || differs("binaryData") || differs("immutable"))
	case object.RoleBindingKind, object.ClusterRoleBindingKind:
		return sets("roleRef")
	case object.PriorityClassKind:
		return sets("value") || sets("preemptionPolicy")
	case object.DeploymentKind:
		return differs("spec", "selector")
	case object.ServiceKind:
		return sets("spec", "clusterIP") || live.Text("spec", "clusterIP") == "None" && differs("spec", "clusterIP")
	}
	return false
}
