package plan

import (
	"reflect"
	"slices"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/addon"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/known"
)

// Manifests are all that a reconcile wants to exist. Reconcile needs their differences from the live objects.
func Manifests(desired *model.Desired, s *model.Snapshot) []*object.Object {
	w := newPlanner(desired, s).wanted()
	return slices.DeleteFunc(slices.Concat(w.objects, addon.Manifests(w.addons...), []*object.Object{w.seed.manifest, w.resource}),
		func(manifest *object.Object) bool { return manifest == nil })
}

// Reconcile plans an install, an upgrade or a repair. This is the one place that says in which order.
func Reconcile(desired *model.Desired, s *model.Snapshot, differences model.Differences) (*model.Plan, error) {
	p := newPlanner(desired, s)
	w := p.wanted()
	objects, deployment := p.changeObjects(w, differences)
	objects, narrowing := p.widenSelectors(objects)
	resource := p.changeResource(w, differences)
	seed := p.changeSeed(w.seed, differences)
	records := p.records(w)
	before, after, err := p.changeAddons(w.addons, differences)
	if err != nil {
		return nil, err
	}
	removals := p.removeAddons(records.stale.addons)
	back := p.wayBack(w, slices.Concat(slices.Concat(before, after, removals,
		[]model.Batch{records.namespaces, resource.takeOver, objects, resource.update, deployment, resource.create})...), narrowing)

	p.step("Saving the way back", back.save)
	p.step("Recording the inventory", records.namespaces, records.opening)
	p.step("Taking the seed over from its Gardenlet resource", resource.takeOver)
	if !w.seed.leaving {
		p.step("Delivering the add-ons that precede the gardenlet", before...)
	}
	p.step("Providing credentials: "+p.plan.CredentialsReason, w.credentials.provide...)
	// The Deployment comes last, so that its pods find all that they need.
	p.step("Applying the objects", objects, resource.update, deployment)
	p.step("Writing the Seed", seed.write)
	p.step("Asking the gardenlet to try again", seed.retry)
	p.proveAddress(w.credentials, back.rollback)
	if w.seed.leaving {
		p.step("Letting the gardenlet finish the Seed's deletion", p.await(model.Connected))
		p.plan.Failure = failure.Unhealthy.New("Seed %s is being deleted, which cannot be taken back", p.seedName).
			WithRemedy("Run delete to finish that. After it, reconcile makes the cluster a seed again.")
		return p.plan, nil
	}
	p.stepOrElse(back.rollback, "Waiting for the gardenlet to deploy itself", resource.deployed)
	// Add-ons need what the gardenlet installs, and the Seed's health may need the add-ons.
	if len(after)+len(records.stale.addons) > 0 {
		p.stepOrElse(back.rollback, "Waiting for the gardenlet", p.await(model.Reconciled))
	}
	p.step("Delivering the add-ons", after...)
	p.step("Removing stale add-ons", removals...)
	if len(resource.create) > 0 {
		p.stepOrElse(back.rollback, "Waiting for the job's own rollout", p.await(model.Healthy))
		p.stepOrElse(back.rollback, "Handing the gardenlet over to its resource", resource.create)
	}
	goal := model.Healthy
	if p.plan.HandsOver {
		goal = model.HandedOver
	}
	p.stepOrElse(back.rollback, "Waiting for a healthy Seed", append(seed.expected, p.await(goal)...), resource.confirm)
	// Only now, since the old pods mount the old ConfigMaps, and going back must stay possible.
	p.step("Pruning", back.drop, slices.Concat(seed.unclaim, narrowing, records.stale.objects, records.stale.secrets),
		records.stale.namespaces, records.closing)
	return p.plan, nil
}

// wanted is the desired state, fitted to the snapshot.
type wanted struct {
	// objects are the chart's, and the backup Secret if it is ours to write.
	objects     []*object.Object
	addons      []*addon.Addon
	seed        wantedSeed
	backup      backup
	credentials credentials

	// resource is the Gardenlet resource, if there is to be one. Unless direct is true, the chart is then not among the objects.
	resource *object.Object
	direct   bool
	// lasting are the chart's objects that keep their names.
	lasting []object.Ref
}

func (p *planner) wanted() wanted {
	w := wanted{addons: p.wantedAddons(), seed: p.wantedSeed(), backup: p.backup(), credentials: p.credentialsForReconcile()}
	w.resource = p.wantedResource(w)
	w.direct = !p.deploysItself(w)
	for _, manifest := range gardenlet(p.desired, p.snapshot.RunsGarden, w.backup.hash) {
		if manifest.Ref() == known.Deployment {
			manifest.AnnotatePods(w.credentials.podAnnotations)
		}
		if p.shared(manifest.Ref()) {
			continue
		}
		if w.direct {
			w.objects = append(w.objects, manifest)
		}
		if !namedByContent(manifest) {
			w.lasting = append(w.lasting, manifest.Ref())
		}
	}
	if w.backup.manifest != nil {
		w.objects = append(w.objects, w.backup.manifest)
	}
	return w
}

// changeObjects also notes whether pods will start.
func (p *planner) changeObjects(w wanted, differences model.Differences) (objects, deployment model.Batch) {
	for _, action := range p.change(differences, w.objects...) {
		if action.Ref != known.Deployment {
			objects = append(objects, action)
			continue
		}
		deployment = model.Batch{action}
		if action.Verb != model.Update || !reflect.DeepEqual(action.Live.Field("spec", "template"), action.Result.Field("spec", "template")) {
			p.startWanted(w)
		}
	}
	if i := slices.Index(object.Refs(w.objects), known.Deployment); i >= 0 {
		p.plan.Deployment = w.objects[i]
	}
	p.plan.HandsOver = slices.Contains(object.Refs(w.objects), known.SelfUpgrade)
	p.nameHelmRelease()
	return objects, deployment
}
