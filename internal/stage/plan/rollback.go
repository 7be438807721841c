package plan

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/Masterminds/semver/v3"
	corevalidation "github.com/gardener/gardener/pkg/api/core/validation"
	"github.com/gardener/gardener/pkg/apis/core"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/addon"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/checkpoint"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/health"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/inventory"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/known"
)

// wayBack is what a reconcile does so that a rollout which fails can be undone.
type wayBack struct {
	// save writes the checkpoint before the first change, and drop deletes it once the Seed is healthy.
	save, drop model.Batch
	// rollback is nil unless it is asked for and pods change. Without steps, it only says why there is none.
	rollback *model.Recovery
}

var dropCheckpoint = model.Action{Verb: model.Delete, Ref: known.Checkpoint, Bookkeeping: true}

// wayBack takes the changes that precede the wait for health, and the writes that narrow selectors after it.
func (p *planner) wayBack(w wanted, changes, narrowing model.Batch) (back wayBack) {
	s, stored := p.snapshot, p.snapshot.Live(known.Checkpoint)
	back.drop = when(stored != nil, dropCheckpoint)
	saved := p.unfinishedCheckpoint()
	if !s.Setting.RollbackOnFailure || p.scope != model.Full || w.seed.leaving || saved == nil && p.plan.Start == nil {
		return back
	}
	if saved == nil && len(health.Judge(s.View, health.Connected, nil).Missing) == 0 {
		saved = checkpoint.New(s.View.Seed)
	}
	if p.plan.NoRollback = p.whyNoRollback(saved); p.plan.NoRollback != "" {
		back.rollback = &model.Recovery{Outcome: "there is no rollback, because " + p.plan.NoRollback}
		return back
	}

	saved.Add(known.Inventory, s.Live(known.Inventory))
	saved.Add(known.Deployment, s.Live(known.Deployment))
	if w.resource != nil { // The garbage collector may take them as soon as the gardenlet has changed its Deployment.
		for _, ref := range slices.SortedFunc(slices.Values(s.MountedRefs()), object.Ref.Compare) {
			saved.Add(ref, s.Live(ref))
		}
	}
	for _, action := range changes {
		// An Extension's state is its controller's, so one that exists is not ours to put back.
		if action.Bookkeeping || action.Effect() == "" || action.Ref.GroupKind() == known.ExtensionKind && action.Live != nil {
			continue
		}
		entry := saved.Add(action.Ref, action.Live)
		entry.Replaced = entry.Replaced || action.Verb == model.Replace
		entry.Widened = entry.Widened || slices.ContainsFunc(narrowing, func(narrow model.Action) bool { return narrow.Ref == action.Ref })
	}
	manifest := saved.Manifest(p.seedName)
	p.plan.RollsBack = true
	return wayBack{
		save:     when(!reflect.DeepEqual(stored.Field("data"), manifest.Field("data")), unshown(p.write(manifest))),
		drop:     model.Batch{dropCheckpoint},
		rollback: p.rollback(w, saved),
	}
}

// unfinishedCheckpoint is that of an earlier run, unless the rollout that it began has since proved healthy.
func (p *planner) unfinishedCheckpoint() *checkpoint.Checkpoint {
	s := p.snapshot
	saved := checkpoint.Parse(s.Live(known.Checkpoint))
	if saved == nil || len(health.Judge(s.View, health.Healthy, p.desired.Imports().RequiredConditions).Missing) == 0 &&
		!reflect.DeepEqual(saved.Find(known.Deployment).Manifest().Field("spec", "template"), s.Live(known.Deployment).Field("spec", "template")) {
		return nil
	}
	return saved
}

func (p *planner) whyNoRollback(saved *checkpoint.Checkpoint) string {
	if saved == nil {
		return "no working gardenlet is there to go back to"
	}
	to := p.desired.Config.Image.Version
	if from, err := semver.NewVersion(saved.Version); err != nil || from.Major() != to.Major() || from.Minor() != to.Minor() {
		return fmt.Sprintf("Gardener cannot go back from v%s to %s, which is another minor version", to, saved.Version)
	}
	if p.plan.HandsOver && p.desired.Resource == nil {
		return "the gardenlet will deploy itself from a Gardenlet resource"
	}
	// The old pods would crash, since the garden would refuse their Seed.
	var previous, next core.SeedSpec
	utilruntime.Must(errors.Join( // Both conversions only copy.
		gardencorev1beta1.Convert_v1beta1_SeedSpec_To_core_SeedSpec(&saved.SeedSpec, &previous, nil),
		gardencorev1beta1.Convert_v1beta1_SeedSpec_To_core_SeedSpec(&p.desired.Config.Configuration.SeedConfig.Spec, &next, nil)))
	if errs := corevalidation.ValidateSeedSpecUpdate(&previous, &next, field.NewPath("spec")); len(errs) > 0 {
		return fmt.Sprintf("the garden does not let the change of the Seed's %s be taken back", errs[0].Field)
	}
	return ""
}

// rollback mirrors a reconcile: the Deployment comes after what its pods need, and what is new goes once they are healthy.
func (p *planner) rollback(w wanted, saved *checkpoint.Checkpoint) *model.Recovery {
	var (
		replaced, objects, deployment, addons, deployed, narrowing, created model.Batch
		staying                                                             []object.Ref
	)
	for _, entry := range saved.Objects {
		manifest, kind := entry.Manifest(), entry.GroupKind()
		restore := model.Action{Verb: model.Update, Ref: entry.Ref, Manifest: manifest}
		remove := model.Action{Verb: model.Delete, Ref: entry.Ref}
		if entry.Replaced && manifest != nil {
			replaced, restore.Verb = append(replaced, unshown(remove)), model.Replace
		}
		switch {
		case entry.Ref == known.Inventory:
		case manifest == nil && (kind == known.ExtensionKind || kind == object.NamespaceKind):
			staying = append(staying, entry.Ref)
		case manifest == nil && (addon.Is(entry.Ref) || kind == known.GardenletKind): // It may be what makes the Seed unhealthy.
			addons = append(addons, remove)
		case kind == known.GardenletKind:
			objects, deployed = append(objects, restore), model.Batch{{Verb: model.Wait, Ref: entry.Ref, Until: model.Deployed}}
		case manifest == nil:
			if created = append(created, remove); known.IsBackupSecret(entry.Ref) {
				staying = append(staying, entry.Ref) // Gardener's finalizer may hold it.
			}
		case entry.Ref == known.Deployment:
			restore.TakesOver = w.resource != nil
			deployment = model.Batch{restore}
		case entry.Widened:
			narrowing = append(narrowing, restore)
		default:
			objects = append(objects, restore)
		}
	}
	return &model.Recovery{
		Name: "the rollback", Outcome: "the change was rolled back, and the Seed is healthy again",
		Remedy: "Mend the cause in the imports, and run again.",
		Steps: []model.Step{
			newStep("Putting the previous objects back", replaced, append(objects, addons...), deployment, p.restoreSeed(w.seed, saved)),
			newStep("Waiting for the previous gardenlet", deployed, p.await(model.Healthy)),
			newStep("Removing what the change has added", slices.Concat(narrowing, created, p.restoreAnnotations(w.seed, saved)),
				p.restoreInventory(saved, staying), model.Batch{dropCheckpoint}),
		},
	}
}

// restoreSeed is for a change that an earlier run began. A run that finds the Deployment changed writes the Seed itself,
// and an old pod that has led throughout never writes it back. A cordon stays.
func (p *planner) restoreSeed(w wantedSeed, saved *checkpoint.Checkpoint) model.Batch {
	ref := known.Seed(p.seedName)
	if p.unfinishedCheckpoint() == nil || p.snapshot.Live(ref) == nil {
		return nil
	}
	seed := &gardencorev1beta1.Seed{ObjectMeta: metav1.ObjectMeta{Labels: saved.SeedLabels}, Spec: saved.SeedSpec}
	previous := wantedSeed{earlier: w.claims.Union(w.earlier)}
	previous.earlier.Annotations = nil
	for _, taint := range seed.Spec.Taints {
		previous.earlier.Taints = append(previous.earlier.Taints, taint.Key)
	}
	previous.merge(w.manifest, object.New(ref, gardencorev1beta1.SchemeGroupVersion.Version, seed))
	return model.Batch{{Verb: model.Patch, Ref: ref, Manifest: object.MergePatch(w.manifest, previous.manifest)}}
}

// restoreAnnotations is needed since the previous pods write the Seed's spec and labels back, but remove no annotation.
func (p *planner) restoreAnnotations(w wantedSeed, saved *checkpoint.Checkpoint) model.Batch {
	annotations := map[string]any{}
	for _, key := range w.claims.Union(w.earlier).Annotations {
		if value, had := saved.SeedAnnotations[key]; had {
			annotations[key] = value
		} else {
			annotations[key] = nil
		}
	}
	return when(len(annotations) > 0, unshown(p.set(known.Seed(p.seedName), annotations, "metadata", "annotations")))
}

func (p *planner) restoreInventory(saved *checkpoint.Checkpoint, staying []object.Ref) model.Batch {
	stored := saved.Find(known.Inventory).Manifest()
	if stored == nil && len(staying) == 0 {
		return model.Batch{{Verb: model.Delete, Ref: known.Inventory, Bookkeeping: true}}
	}
	previous, _ := inventory.Parse(stored) // It could be read when it was saved.
	previous.Seed = p.seedName
	return model.Batch{{Verb: model.Update, Ref: known.Inventory, Manifest: previous.With(inventory.Labelled(staying...)...).Manifest(), Bookkeeping: true}}
}
