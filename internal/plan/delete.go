package plan

import (
	"context"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/apply"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/bootstrap"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/inventory"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/preflight"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/registration"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/rights"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

// Delete is the plan of a delete.
type Delete struct {
	Snapshot *snapshot.Snapshot
	Found    preflight.Planned
	Deletions

	// Repair gives the gardenlet the credentials that it needs to let the Seed go. It may be nil.
	Repair *bootstrap.Plan
	// Definitions stand in for kinds that the gardenlet needs to let the Seed go.
	Definitions []*apply.Change
	// Seed is the live Seed, or nil.
	Seed *object.Object
	// Orphans are in the garden and serve a gardenlet whose cluster is gone, so they need not wait for the Seed.
	Orphans []*apply.Change
	// GardenNamespace takes the inventory with it. Inventory follows, in case that namespace stays. Each has one change at most.
	GardenNamespace, Inventory []*apply.Change
}

// ForDelete makes the plan. With seize, a gardenlet that someone else installed counts as ours.
func ForDelete(ctx context.Context, applier apply.Applier, s *snapshot.Snapshot, desired Desired, seize bool) (p *Delete, err error) {
	p = &Delete{Snapshot: s, Seed: s.Live(object.SeedNamed(s.SeedName))}
	ours := s.Inventory
	ours.Seed = s.SeedName

	deployment := s.Live(object.Deployment)
	foreign := deployment != nil && !ours.Owns(deployment)
	if foreign {
		p.Found.Foreign = append(p.Found.Foreign, object.Deployment)
	}
	if s.Config.Imports.RegisterOnly && p.Seed != nil && !registration.Registered(p.Seed) {
		p.Found.Foreign = append(p.Found.Foreign, p.Seed.Ref())
	}
	if seize {
		ours.Objects = slices.Concat(inventory.Unlabelled(slices.Concat(object.Refs(desired.Chart), s.Inherited())...), ours.Objects)
	}
	hadGardenlet := seize || deployment != nil || s.Live(object.Inventory) != nil
	if hadGardenlet {
		made := slices.Concat(snapshot.MadeByGardenlet(s.Running), snapshot.MadeByGardenlet(s.Config.Configuration))
		ours.Objects = slices.Concat(inventory.Unlabelled(append(made, object.SeedLease(s.SeedName))...), ours.Objects)
	}

	var candidates []object.Ref
	for _, entry := range ours.With(inventory.Labelled(slices.Concat(s.Objects, s.MountedRefs(), []object.Ref{object.PreviousKubeconfig})...)...).Objects {
		if entry.Ref != object.GardenNamespace {
			candidates = append(candidates, entry.Ref)
		}
	}
	if p.Deletions, err = planDeletions(ctx, applier, s, ours, candidates); err != nil {
		return nil, err
	}
	if hadGardenlet {
		p.planDefinitions()
		p.planLeftovers(ctx)
	}
	p.planEnds(applier)

	if registration.NeedsGardenlet(s.Seed) && deployment != nil {
		p.Repair = bootstrap.ForRepair(ctx, applier, s, "", "")
	}
	return p, nil
}

func (p *Delete) planEnds(applier apply.Applier) {
	s := p.Snapshot
	if applier.Clusters.Seed == nil {
		all := slices.Concat(p.Objects, p.Credentials)
		p.Orphans = slices.DeleteFunc(slices.Clone(all), isBackupSecret)
		p.Objects, p.Credentials = nil, slices.DeleteFunc(all, func(change *apply.Change) bool { return !isBackupSecret(change) })
		return
	}
	if live := s.Live(object.GardenNamespace); live.OwnedBy(s.SeedName) && !s.RunsGarden {
		p.GardenNamespace = []*apply.Change{{Action: apply.Delete, Ref: object.GardenNamespace, Live: live}}
	}
	if live := s.Live(object.Inventory); live != nil {
		p.Inventory = []*apply.Change{{Action: apply.Delete, Ref: object.Inventory, Live: live, Unlabelled: true}}
	}
}

// Running reports whether the gardenlet's Deployment asks for pods.
func (p *Delete) Running() bool {
	return p.Snapshot.Deployment != nil && ptr.Deref(p.Snapshot.Deployment.Spec.Replicas, 1) > 0
}

// Revives reports whether the gardenlet has to be brought to work before the Seed can be deleted.
func (p *Delete) Revives() bool {
	s := p.Snapshot
	if !registration.NeedsGardenlet(s.Seed) || s.Deployment == nil {
		return false
	}
	return !p.Running() || s.Deployment.Status.AvailableReplicas == 0 || !s.LeaseFresh() || p.Repair.Pending(s)
}

// Changes are all deletions of single objects, in order, but for the Seed's.
func (p *Delete) Changes() []*apply.Change {
	return slices.Concat(p.Orphans, p.Deletions.Changes(), p.GardenNamespace, p.Inventory)
}

// Observed is the snapshot that the plan rests on.
func (p *Delete) Observed() *snapshot.Snapshot { return p.Snapshot }

// Empty reports whether nothing is left.
func (p *Delete) Empty() bool { return p.Seed == nil && len(p.Changes()) == 0 }

// Rights are those that carrying out the plan needs, beside the lock's.
func (p *Delete) Rights() []rights.Right {
	s := p.Snapshot
	needed := rights.ToWrite(slices.Concat(p.Definitions, p.Changes())...)
	if p.Seed != nil {
		needed = append(needed, rights.On(p.Seed.Ref(), "delete", "list", "watch")...)
	}
	if s.Deployment != nil && !s.PlainGarden {
		needed = slices.Concat(needed, rights.On(object.Deployment, "patch"), rights.ToAwaitGardenlet(s.SeedName))
	}
	if p.Repair != nil {
		needed = append(needed, p.Repair.Rights()...)
	}
	return needed
}
