package gardenlet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/addon"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/health"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/watch"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/plan"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/registration"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

// orphanGrace is how long a Seed gets to go when its cluster, and with it the gardenlet, is known to be gone.
const orphanGrace = 10 * time.Second

// mostRounds is how often a delete removes a Seed that comes back.
const mostRounds = 3

// Delete removes the Seed, the gardenlet, and all else that the job has made for them.
func (j *Job) Delete(ctx context.Context) (*imports.Exports, error) {
	r := &run{Job: j, purpose: snapshot.Delete}
	return operate(ctx, r, r.delete)
}

func (r *run) delete(ctx context.Context) (*imports.Exports, error) {
	if err := r.open(ctx); err != nil {
		return nil, err
	}
	ctx, p, err := prepare(ctx, r, r.planDelete)
	if err != nil {
		return nil, err
	}
	if p.Empty() {
		r.log.Infof("Nothing to remove")
		return newExports(r.applier.SeedName, imports.Removed), nil
	}

	d := &deletion{run: r, plan: p}
	if err := d.retireSeed(ctx); err != nil {
		return nil, err
	}
	r.events.Forget(ctx)
	if err := d.removeRemains(ctx); err != nil {
		return nil, err
	}
	return newExports(r.applier.SeedName, imports.Removed), nil
}

// deletion is a plan being carried out.
type deletion struct {
	*run
	plan *plan.Delete
}

// retireSeed goes round until the Seed is gone with the gardenlet stopped: the gardenlet must run until the Seed is gone,
// and registers it again if it outlives it for too long.
func (d *deletion) retireSeed(ctx context.Context) error {
	stops := d.clusters.Seed != nil && !d.options.IntegrationTest
	for range mostRounds {
		p := d.plan
		err := d.steps(ctx,
			change("Bringing the gardenlet back to work", p.Revives(), d.revive),
			change("Removing the add-ons", len(p.Addons) > 0, d.removeAddons),
			change("Removing the lost gardenlet's credentials", len(p.Orphans) > 0, d.write(p.Orphans)),
			change("Defining the kinds that the gardenlet has not installed", len(p.Definitions) > 0, d.write(p.Definitions)),
			change("Asking the gardenlet to try again", stops && p.Seed.Terminating() && health.LastError(p.Snapshot.Seed) != "", d.askToRetry),
			change("Deleting the Seed", p.Seed != nil, d.removeSeed),
			change("Stopping the gardenlet", stops, d.stop),
			look("Making sure that the Seed stays gone", stops, d.replan),
		)
		if err != nil || !stops || d.plan.Seed == nil {
			return err
		}
	}
	return failure.Unhealthy.New("Seed %s has come back %d times after its deletion", d.applier.SeedName, mostRounds).
		WithRemedy("Something else registers it, such as a gardenlet in another cluster. Stop that, and run delete again.")
}

// removeRemains ends with the inventory, so that the next run finds whatever a killed one has left.
func (d *deletion) removeRemains(ctx context.Context) error {
	p := d.plan
	return d.steps(ctx,
		change("Removing the objects", len(p.Objects) > 0, d.write(p.Objects)),
		change("Removing the credentials", len(p.Credentials) > 0, d.write(p.Credentials)),
		change("Removing the namespaces and the inventory", len(p.Namespaces)+len(p.GardenNamespace)+len(p.Inventory) > 0,
			d.write(p.Namespaces, p.GardenNamespace, p.Inventory)),
	)
}

// revive makes the gardenlet run and reach the garden, since only then can it clean up and let the Seed go.
func (d *deletion) revive(ctx context.Context) (err error) {
	s, repair := d.plan.Snapshot, d.plan.Repair
	live := s.Live(object.Deployment)
	if repair.Pending(s) {
		if live, err = repair.Renew(ctx); err != nil {
			return err
		}
	}
	if !d.plan.Running() {
		if live, err = d.clusters.Set(ctx, object.Deployment, 1, "spec", "replicas"); err != nil {
			return err
		}
	}
	return d.awaitRepaired(ctx, s, live, repair, health.Connected)
}

func (d *deletion) removeAddons(ctx context.Context) error {
	return addon.Remove(ctx, d.applier, d.plan.Addons, d.desired.Addons)
}

func (d *deletion) removeSeed(ctx context.Context) error {
	if d.clusters.Seed != nil || d.imports().RegisterOnly {
		return registration.Remove(ctx, d.clusters, d.plan.Seed)
	}
	ctx, cancel := context.WithTimeout(ctx, orphanGrace)
	defer cancel()
	err := registration.Remove(ctx, d.clusters, d.plan.Seed)
	if errors.Is(err, watch.ErrTimeout) {
		return failure.Unhealthy.New("the Shoot is gone, and with it the gardenlet that would let the Seed go: %w", err).
			WithRemedy("Clean up what the gardenlet would have (the backup bucket, DNS records), remove those finalizers by hand, " +
				"and run delete again for the backup Secret.")
	}
	return err
}

func (d *deletion) stop(ctx context.Context) error {
	if d.plan.Running() || d.plan.Revives() {
		if _, err := d.clusters.Set(ctx, object.Deployment, 0, "spec", "replicas"); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return health.AwaitStopped(ctx, d.clusters)
}

func (d *deletion) replan(ctx context.Context) (err error) {
	if d.plan, err = d.draftDelete(ctx); err != nil || d.plan.Seed == nil {
		return err
	}
	if err := d.check(ctx, d.plan.Snapshot, d.plan.Found, true, d.plan.Rights()); err != nil {
		return fmt.Errorf("the Seed has come back after its deletion, and deleting it again is %w", err)
	}
	return nil
}
