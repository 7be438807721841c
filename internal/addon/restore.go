package addon

import (
	"context"
	"encoding/json"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/apply"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/progress"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/rights"
)

// restoredAnnotation holds the hash of the state that an Extension was restored from, so that a rerun leaves it alone.
const restoredAnnotation = object.Prefix + "restored"

// planRestore drops the restore of an Extension that has had it, and protects the state of one that lives.
func (d *Delivery) planRestore(live *object.Object) error {
	switch {
	case d.restore != nil && awaitsState(live):
		d.rewrite(live)
		return nil
	case d.restore != nil && live.Annotation(restoredAnnotation) != object.Hash(d.restore):
		return failure.Invalid.New("%s already lives in this cluster, and a restore would overwrite its state", live.Ref()).
			WithRemedy("Take it out of the imports and reconcile, which deletes it. Then put it back, and restore.")
	case d.restore != nil && live.Terminating():
		return nil
	case d.Change != nil && !live.Terminating() && (migrating(live) || restoring(live)):
		// A request to reconcile would replace the one under way, and the state with it.
		return failure.Invalid.New("%s has changed in the imports while it is being migrated or restored", live.Ref()).
			WithRemedy("Finish migrate, or reconcile --restore, with the imports that began it.")
	}
	d.restore = nil
	return nil
}

// bringToLife holds the controller back until the state is complete. Each step can be made twice.
func (e *savedExtension) bringToLife(ctx context.Context, applier apply.Applier, change *apply.Change) error {
	clusters := applier.Clusters
	object.Annotate(change.Desired, v1beta1constants.GardenerOperation, v1beta1constants.GardenerOperationWaitForState)
	if err := applier.Write(ctx, change); err != nil {
		return err
	}
	for _, content := range e.Objects {
		manifest := (&object.Object{Unstructured: content, Side: object.Seed}).Copy()
		manifest.SetNamespace(e.Namespace)
		if _, err := clusters.Apply(ctx, manifest.Own(applier.SeedName)); err != nil {
			return err
		}
	}
	status := extensionsv1alpha1.DefaultStatus{State: e.State, Resources: e.Resources}
	if err := setStatus(ctx, clusters, change.Result, "/status", status); err != nil {
		return err
	}

	request := operation(v1beta1constants.GardenerOperationRestore, clusters.Seed.Now())
	request[restoredAnnotation] = object.Hash(e)
	if _, err := clusters.Set(ctx, change.Ref, request, "metadata", "annotations"); err != nil {
		return err
	}
	progress.From(ctx).Infof("restored the state of %s", change.Ref)
	return nil
}

// setStatus replaces the value at a JSON pointer. A merge patch would drop the nulls in it.
func setStatus(ctx context.Context, clusters cluster.Pair, live *object.Object, pointer string, value any) error {
	patch, err := json.Marshal([]map[string]any{{"op": "add", "path": pointer, "value": value}})
	if err != nil {
		return err
	}
	err = clusters.Seed.Status().Patch(ctx, live.DeepCopy(), client.RawPatch(types.JSONPatchType, patch))
	return cluster.Failed("writing the status of", live.Ref(), err)
}

// RestoreRights are those that a restore needs beside the Extension's own.
func (d *Delivery) RestoreRights() []rights.Right {
	if d.restore == nil {
		return nil
	}
	needed := []rights.Right{{Verb: "patch", Ref: d.restore.ref(), Subresource: "status"}}
	for _, content := range d.restore.Objects {
		ref := object.Seed.Ref(content.GroupVersionKind().GroupKind(), d.restore.Namespace, content.GetName())
		needed = append(needed, rights.On(ref, "create", "patch")...)
	}
	return needed
}
