package plan

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/health"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/inventory"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/known"
)

// orphanGrace is how long a Seed gets to go when its cluster, and with it the gardenlet, is known to be gone.
const orphanGrace = 10 * time.Second

// Delete plans to retire a seed. With takeOver, a gardenlet that someone else installed counts as ours.
//
// The gardenlet must run until the Seed is gone, and registers it again if it outlives it for too long. So the job looks
// again once it has stopped the gardenlet, and what it then finds decides the rest.
func Delete(desired *model.Desired, s *model.Snapshot, takeOver bool) *model.Plan {
	p := newPlanner(desired, s)
	resource := known.Resource(p.seedName)
	p.plan.ClaimsResource = s.Ours(resource)
	// Without its Seed, gardener-operator would deploy a gardenlet for it anew.
	p.step("Removing the Gardenlet resource", p.removeResource(s.Ours(resource)))
	// A gardenlet that deploys itself takes our labels off its objects.
	seed, going := s.Live(known.Seed(p.seedName)), p.allOurs(takeOver || s.Ours(resource) || s.Inventory.Has(resource))
	if p.scope == model.ClusterLost {
		p.deleteLost(seed, going)
		return p.plan
	}
	running := s.View.Deployment != nil && ptr.Deref(s.View.Deployment.Spec.Replicas, 1) > 0

	revived := p.reviveGardenlet(running)
	p.step("Removing the add-ons", p.removeAddons(going.addons)...)
	if !p.scope.In(model.WithSeedCluster) {
		// These serve a gardenlet that no longer exists, so they need not wait for the Seed.
		isBackup := func(action model.Action) bool { return known.IsBackupSecret(action.Ref) }
		p.step("Removing the lost gardenlet's credentials", slices.DeleteFunc(slices.Concat(going.objects, going.secrets), isBackup))
		going.objects, going.secrets = nil, slices.DeleteFunc(going.secrets, func(action model.Action) bool { return !isBackup(action) })
	}
	if seed != nil {
		p.step("Defining the kinds that the gardenlet has not installed", p.missingDefinitions())
		p.step("Asking the gardenlet to try again", when(seed.Terminating() && p.scope == model.Full && health.LastError(s.View.Seed) != "", p.askToReconcile(seed.Ref())))
		p.removeSeed(seed)
	}
	stops := p.scope == model.Full && (seed != nil || running || slices.ContainsFunc(s.View.Pods, func(pod corev1.Pod) bool { return !health.Ended(pod) }))
	p.step("Stopping the gardenlet",
		when(stops && (running || revived), p.scale(0)), when(stops, model.Action{Verb: model.Wait, Ref: known.Deployment, Until: model.Stopped}))
	p.step("Making sure that the Seed stays gone", when(stops || seed != nil, model.Action{Verb: model.Replan}))

	p.step("Removing the objects", going.objects)
	p.step("Removing the credentials", going.secrets)
	// The inventory is last, so that the next run finds whatever a killed one has left. It goes with its namespace, if that does.
	var last [2]model.Batch
	if s.Ours(known.GardenNamespace) && !s.RunsGarden {
		last[0] = model.Batch{p.remove(s.Live(known.GardenNamespace))}
	}
	if live := s.Live(known.Inventory); live != nil {
		last[1] = model.Batch{unshown(p.remove(live))}
	}
	p.step("Removing the namespaces and the inventory", going.namespaces, last[0], last[1])
	return p.plan
}

// allOurs is what the job has made or adopted, and what its gardenlet has made for itself.
func (p *planner) allOurs(takeOver bool) deletions {
	s, ours := p.snapshot, p.snapshot.Inventory
	ours.Seed = p.seedName
	deployment := s.Live(known.Deployment)
	if deployment != nil && !ours.Owns(deployment) {
		p.plan.Foreign = append(p.plan.Foreign, known.Deployment)
	}
	p.noteForeignSeed()

	var unlabelled []object.Ref
	if takeOver {
		unlabelled = slices.Concat(object.Refs(p.desired.Chart), s.Inherited())
	}
	hadGardenlet := takeOver || deployment != nil || s.Live(known.Inventory) != nil
	if hadGardenlet {
		unlabelled = slices.Concat(unlabelled, model.MadeByGardenlet(s.Running), model.MadeByGardenlet(p.desired.Config.Configuration),
			[]object.Ref{known.SeedLease(p.seedName)})
	}
	ours.Objects = slices.Concat(inventory.Unlabelled(unlabelled...), ours.Objects)

	candidates := p.candidates(ours, model.ToDelete, append(s.MountedRefs(), known.PreviousKubeconfig, known.Checkpoint)...)
	going := p.deletions(ours, slices.DeleteFunc(slices.Clone(candidates), func(ref object.Ref) bool { return ref == known.GardenNamespace }))
	if hadGardenlet && p.scope == model.Full {
		for _, live := range p.leftovers(func(live *object.Object) bool { return ours.Owns(live) && s.Live(live.Ref()) != nil }) {
			going.add(p.remove(live))
		}
	}
	return going
}

// reviveGardenlet makes the gardenlet run and reach the garden, since only then can it clean up and let the Seed go.
func (p *planner) reviveGardenlet(running bool) bool {
	view := p.snapshot.View
	if !health.NeedsGardenlet(view.Seed) || view.Deployment == nil {
		return false
	}
	c := p.credentialsForRepair("", "")
	restart := p.restartFor(c)
	if running && view.Deployment.Status.AvailableReplicas > 0 && view.LeaseFresh() && len(restart) == 0 {
		return false
	}
	if !running {
		p.startRunning(c.server.Address)
	}
	p.step("Bringing the gardenlet back to work", append(c.provide, restart, when(!running, p.scale(1)), when(!c.moving, p.await(model.Connected)...))...)
	p.proveAddress(c, nil)
	return true
}

func (p *planner) scale(replicas int64) model.Action {
	return unshown(p.set(known.Deployment, replicas, "spec", "replicas"))
}

func (p *planner) removeSeed(seed *object.Object) {
	action := model.Action{Verb: model.Delete, Ref: seed.Ref(), Live: seed, Until: model.Gone}
	var recovery *model.Recovery
	if p.scope == model.ClusterGone {
		action.Timeout, recovery = orphanGrace, &model.Recovery{
			Outcome: "the Shoot is gone, and with it the gardenlet that would let the Seed go",
			Remedy:  "Run delete --cluster-lost, which removes the gardenlet's finalizers, and names what may be left at the provider.",
		}
	}
	p.stepOrElse(recovery, "Deleting the Seed", model.Batch{action})
}
