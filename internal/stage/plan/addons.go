package plan

import (
	"cmp"
	"slices"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/addon"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/known"
)

// defaultAddonTimeout is for an add-on that has lost its annotation.
const defaultAddonTimeout = 3 * time.Minute

// wantedAddons keeps the last request to an Extension from showing as fields that have left its manifest.
func (p *planner) wantedAddons() []*addon.Addon {
	addons := make([]*addon.Addon, len(p.desired.Addons))
	for i, declared := range p.desired.Addons {
		addons[i] = new(*declared)
		addons[i].Manifest = declared.Manifest.Copy()
		for _, key := range []string{v1beta1constants.GardenerOperation, v1beta1constants.GardenerTimestamp} {
			if ref := declared.Manifest.Ref(); ref.GroupKind() == known.ExtensionKind && p.snapshot.Live(ref).Annotation(key) != "" {
				object.Annotate(addons[i].Manifest, key, p.snapshot.Live(ref).Annotation(key))
			}
		}
	}
	return addons
}

// delivery is the work on some add-ons, in the order of the fields. The three before the last are a restore's.
type delivery struct {
	content, addons, stateObjects, states, requests, waits model.Batch
}

func (d *delivery) batches() []model.Batch {
	all := []model.Batch{d.content, d.addons, d.stateObjects, d.states, d.requests, d.waits}
	return slices.DeleteFunc(all, func(batch model.Batch) bool { return len(batch) == 0 })
}

// changeAddons delivers those that have changed or are not ready, before or after the gardenlet.
func (p *planner) changeAddons(addons []*addon.Addon, differences model.Differences) (_, _ []model.Batch, err error) {
	if err := p.stateFits(); err != nil {
		return nil, nil, err
	}
	var before, after delivery
	for _, a := range addons {
		d := &after
		if a.Lifecycle.Reconcile == imports.BeforeGardenlet {
			if serves, err := p.snapshot.ServesExtensions.Get(); serves || err != nil {
				d = &before
			} else {
				p.warn("The gardenlet installs the Extension kind, so on this new cluster BeforeGardenlet extensions come after it")
			}
		}
		if err := p.deliver(d, a, differences); err != nil {
			return nil, nil, err
		}
	}
	return before.batches(), after.batches(), nil
}

func (p *planner) deliver(d *delivery, a *addon.Addon, differences model.Differences) (err error) {
	ref := a.Manifest.Ref()
	content, change := p.change(differences, a.Content...), p.change(differences, a.Manifest)
	if ref.GroupKind() == known.ExtensionKind {
		if change, err = p.changeExtension(d, a.Manifest, change); err != nil {
			return err
		}
	}
	live := p.snapshot.Live(ref)
	if len(change) > 0 && live != nil && !p.snapshot.Ours(ref) {
		p.plan.Foreign = append(p.plan.Foreign, ref)
	}
	d.content, d.addons = append(d.content, content...), append(d.addons, change...)
	if p.scope == model.Full && (len(content)+len(change) > 0 || addon.Judge(live).Missing != "") {
		d.waits = append(d.waits, model.Action{Verb: model.Wait, Ref: ref, Until: model.Ready, Timeout: a.Timeout})
	}
	return nil
}

// changeExtension adds the request that makes the controller act, and refuses what would lose an Extension's state.
func (p *planner) changeExtension(d *delivery, manifest *object.Object, change model.Batch) (model.Batch, error) {
	live, saved := p.snapshot.Live(manifest.Ref()), p.desired.State.Find(manifest.Ref())
	// Another's Extension is the owner check's to refuse.
	for _, field := range []string{"type", "class"} {
		if has, wants := live.Text("spec", field), manifest.Text("spec", field); has != wants && live.OwnedBy(p.seedName) && !live.Terminating() {
			return nil, failure.Invalid.New("%s has the %s %q, which cannot become %q: its controller would never clean up", live.Ref(), field, has, wants).
				WithRemedy("Give the extension another name. That creates a new one, and deletes this one.")
		}
	}
	restores := saved != nil && (live == nil || addon.AwaitsState(live) || live.Terminating())
	switch {
	case saved != nil && live != nil && !addon.AwaitsState(live) && live.Annotation(restoredAnnotation) != object.Hash(saved):
		return nil, failure.Invalid.New("%s already lives in this cluster, and a restore would overwrite its state", live.Ref()).
			WithRemedy("Take it out of the imports and reconcile, which deletes it. Then put it back, and restore.")
	case !restores && len(change) > 0 && !live.Terminating() && (addon.Migrating(live) || addon.Restoring(live)):
		// A request to reconcile would replace the one under way, and the state with it.
		return nil, failure.Invalid.New("%s has changed in the imports while it is being migrated or restored", live.Ref()).
			WithRemedy("Finish migrate, or reconcile --restore, with the imports that began it.")
	case len(change) == 0 && !restores && !addon.NeedsRequest(live):
		return nil, nil
	case len(change) == 0:
		change = model.Batch{p.write(manifest)}
	}

	change[0].Manifest = manifest.Copy()
	if restores {
		object.Annotate(change[0].Manifest, v1beta1constants.GardenerOperation, v1beta1constants.GardenerOperationWaitForState)
		p.restore(d, saved)
	} else {
		object.Annotate(change[0].Manifest, v1beta1constants.GardenerOperation, v1beta1constants.GardenerOperationReconcile)
		change[0].Timestamped = true
	}
	return change, nil
}

// removeAddons deletes add-ons phase by phase. ManagedResources, which have no phase, go between the two of Extensions.
func (p *planner) removeAddons(addons []*object.Object) (batches []model.Batch) {
	phases := []imports.Phase{imports.First, "", imports.Last}
	batches = make([]model.Batch, 2*len(phases))
	for _, live := range addons {
		// What the imports still declare of an add-on outranks what it remembers.
		settings := live
		if i := slices.IndexFunc(p.desired.Addons, func(a *addon.Addon) bool { return a.Manifest.Ref() == live.Ref() }); i >= 0 {
			settings = p.desired.Addons[i].Manifest
		}
		phase := slices.Index(phases, imports.Phase(settings.Annotation(addon.PhaseAnnotation)))
		if phase < 0 {
			phase = slices.Index(phases, "")
		}
		timeout, _ := time.ParseDuration(settings.Annotation(addon.TimeoutAnnotation))
		batches[2*phase] = append(batches[2*phase], p.release(live, settings)...)
		batches[2*phase+1] = append(batches[2*phase+1],
			model.Action{Verb: model.Delete, Ref: live.Ref(), Live: live, Until: model.Gone, Timeout: cmp.Or(max(timeout, 0), defaultAddonTimeout)})
	}
	return batches
}

// release readies an add-on for its deletion.
func (p *planner) release(live, settings *object.Object) model.Batch {
	switch ref := live.Ref(); {
	case ref.GroupKind() == known.ExtensionKind:
		confirm := unshown(p.set(ref, "true", "metadata", "annotations", v1beta1constants.ConfirmationDeletion))
		// A new time wakes a controller that has failed at it before. On a living Extension, it would void the last answer.
		confirm.Timestamped = live.Terminating()
		return model.Batch{confirm}
	case live.Field("spec", "keepObjects") == true:
		return nil
	case settings.Field("spec", "keepObjects") == true: // It is newer than the last reconcile.
		return model.Batch{unshown(p.set(ref, true, "spec", "keepObjects"))}
	case p.snapshot.Setting.Purpose != model.ToReconcile:
		return nil
	}
	// After a change of name, another add-on for the same cluster delivers this one's objects.
	disown := model.Action{Verb: model.Disown, Ref: live.Ref(), Live: live, Bookkeeping: true}
	for _, a := range p.desired.Addons {
		class := a.Manifest.Text("spec", "class")
		if a.Manifest.Ref().GroupKind() == known.ManagedResourceKind && class == live.Text("spec", "class") &&
			(class != "" || a.Manifest.GetNamespace() == live.GetNamespace()) {
			disown.Related = append(disown.Related, a.Manifest.Ref())
		}
	}
	return when(len(disown.Related) > 0, disown)
}
