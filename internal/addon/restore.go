package addon

import (
	"context"
	"encoding/json"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/apply"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/progress"
)

// restoredAnnotation holds the hash of the state that an Extension was restored from, so that a rerun leaves it alone.
const restoredAnnotation = object.Prefix + "restored"

func (d *Delivery) planRestore(state *State, live *object.Object) error {
	saved := state.find(d.Manifest.Ref())
	awaitsState := operationOf(live) == v1beta1constants.GardenerOperationWaitForState
	switch {
	case saved != nil && (live == nil || awaitsState):
		d.restore = saved
		if d.Change == nil {
			d.Change = &apply.Change{Action: apply.Update, Ref: live.Ref(), Live: live, Desired: d.Manifest, Result: live}
		}
	case saved != nil && live.Annotation(restoredAnnotation) != object.Hash(saved):
		return failure.Invalid.New("%s already lives in this cluster, and a restore would overwrite its state", live.Ref()).
			WithRemedy("Take it out of the imports and reconcile, which deletes it. Then put it back, and restore.")
	case d.Change != nil && (awaitsState || migrating(live) || operationOf(live) == v1beta1constants.GardenerOperationRestore):
		// A request to reconcile would replace the one under way, and the state with it.
		return failure.Invalid.New("%s has changed in the imports while it is being migrated or restored", live.Ref()).
			WithRemedy("Finish migrate, or reconcile --restore, with the imports that began it.")
	}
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
	status, err := json.Marshal(map[string]map[string]json.RawMessage{"status": {"state": e.State, "resources": e.Resources}})
	if err != nil {
		return err
	}
	if err := clusters.Seed.Status().Patch(ctx, change.Result.Copy().Unstructured, client.RawPatch(types.MergePatchType, status)); err != nil {
		return cluster.Failed("restoring the state of", change.Ref, err)
	}

	request := operation(v1beta1constants.GardenerOperationRestore, clusters.Seed.Now())
	request[restoredAnnotation] = object.Hash(e)
	if _, err = clusters.Set(ctx, change.Ref, request, "metadata", "annotations"); err == nil {
		progress.From(ctx).Infof("restored the state of %s", change.Ref)
	}
	return err
}
