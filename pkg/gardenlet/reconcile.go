package gardenlet

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/addon"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/apply"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/health"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/plan"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/registration"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

// Reconcile installs, upgrades or repairs the seed, and returns when a pod of this rollout has reported it healthy.
// If the imports say uninstall, it is Delete.
func (j *Job) Reconcile(ctx context.Context) (*imports.Exports, error) {
	if j.imports().Uninstall != "" {
		return j.Delete(ctx)
	}
	r := &run{Job: j, purpose: snapshot.Reconcile}
	return operate(ctx, r, r.reconcile)
}

// Restore is Reconcile, and also brings the Extensions to life whose state Migrate has written to the file.
func (j *Job) Restore(ctx context.Context, stateFile string) (*imports.Exports, error) {
	r := &run{Job: j, purpose: snapshot.Reconcile}
	return operate(ctx, r, func(ctx context.Context) (_ *imports.Exports, err error) {
		if j.imports().Uninstall != "" {
			return nil, failure.Invalid.New("uninstall: imports that remove the seed cannot restore anything")
		}
		if r.desired.Restore, err = addon.ReadState(stateFile); err != nil {
			return nil, err
		}
		return r.reconcile(ctx)
	})
}

func (r *run) reconcile(ctx context.Context) (*imports.Exports, error) {
	if err := r.open(ctx); err != nil {
		return nil, err
	}
	ctx, p, err := prepare(ctx, r, r.planReconcile)
	if err != nil {
		return nil, err
	}

	c := &reconciliation{run: r, plan: p, view: p.Snapshot.View}
	c.widened, c.narrowed = p.Widened()
	var (
		awaits  = r.clusters.Seed != nil && !r.options.IntegrationTest
		leaving = p.Snapshot.Seed != nil && p.Snapshot.Seed.DeletionTimestamp != nil
		addons  = len(p.AddonsAfter)+len(p.Stale.Addons) > 0
		prunes  = len(c.narrowed)+len(p.Transient)+len(p.Stale.Changes()) > 0 || p.Settle != nil || p.UnclaimsSeed()
	)
	if p.Empty() {
		r.log.Infof("Nothing to change")
	}
	err = r.steps(ctx,
		change("Recording the inventory", len(p.Namespaces) > 0 || p.Record != nil, r.write(p.Namespaces, []*apply.Change{p.Record})),
		c.deliver("Delivering the add-ons that precede the gardenlet", p.AddonsBefore, !leaving),
		change("Providing credentials: "+p.Credentials.Reason, p.Credentials.Reason != "", p.Credentials.Provide),
		change("Applying the objects", len(p.Objects) > 0 || p.Deployment != nil, c.apply),
		change("Writing the Seed", p.WritesSeed(), p.Seed.Write),
		change("Asking the gardenlet to try again", p.Retries(), r.askToRetry),
		change("Proving the garden's new address", p.Credentials.Moving, c.proveAddress),
		look("Letting the gardenlet finish the Seed's deletion", leaving, c.refuseLeaving),
		// Add-ons need what the gardenlet installs, and the Seed's health may need the add-ons.
		look("Waiting for the gardenlet", awaits && addons, c.await(health.Reconciled)),
		c.deliver("Delivering the add-ons", p.AddonsAfter, true),
		change("Removing stale add-ons", len(p.Stale.Addons) > 0, c.removeStaleAddons),
		look("Waiting for a healthy Seed", awaits, c.await(health.Healthy)),
		// Only now, since the old pods mount the old ConfigMaps, and going back must stay possible.
		change("Pruning", prunes, c.prune),
	)
	if err != nil {
		return nil, err
	}
	return c.exports(), nil
}

// reconciliation is a plan being carried out.
type reconciliation struct {
	*run

	plan *plan.Reconcile
	// view is the latest that is known of the gardenlet and its Seed.
	view              health.View
	widened, narrowed []*apply.Change
}

func (c *reconciliation) apply(ctx context.Context) (err error) {
	if err := c.applier.Write(ctx, c.widened...); err != nil || c.plan.Deployment == nil {
		return err
	}
	// The Deployment comes last, so that its pods find all that they need.
	c.plan.Deployment.Desired.AnnotatePods(c.plan.Credentials.PodAnnotations)
	if err := c.applier.Write(ctx, c.plan.Deployment); err != nil {
		return err
	}
	c.view.Deployment, err = object.As[appsv1.Deployment](c.plan.Deployment.Result)
	return err
}

func (c *reconciliation) deliver(name string, deliveries addon.Deliveries, wanted bool) step {
	do := func(ctx context.Context) error { return deliveries.Deliver(ctx, c.applier) }
	return step{name: name, needed: wanted && len(deliveries) > 0, writes: len(deliveries.Changes()) > 0, do: do}
}

func (c *reconciliation) removeStaleAddons(ctx context.Context) error {
	return addon.Remove(ctx, c.applier, c.plan.Stale.Addons, nil)
}

func (c *reconciliation) proveAddress(ctx context.Context) error {
	return c.plan.Credentials.ProveAddress(ctx, c.rollout(c.plan.Snapshot, c.view.Deployment))
}

func (c *reconciliation) await(level health.Level) func(context.Context) error {
	return func(ctx context.Context) (err error) {
		rollout := c.rollout(c.plan.Snapshot, c.view.Deployment)
		rollout.Asked, rollout.HandsOver = c.plan.Retries(), c.plan.HandsOver()
		c.view, err = rollout.Await(ctx, level)
		if c.view.Seed != nil {
			c.events.Seed = c.view.Seed
		}
		return err
	}
}

func (c *reconciliation) refuseLeaving(ctx context.Context) error {
	if c.clusters.Seed != nil {
		if err := c.await(health.Connected)(ctx); err != nil {
			return err
		}
	}
	return failure.Unhealthy.New("Seed %s is being deleted, which cannot be taken back", c.applier.SeedName).
		WithRemedy("Run delete to finish that. After it, reconcile makes the cluster a seed again.")
}

func (c *reconciliation) prune(ctx context.Context) error {
	p := c.plan
	if p.UnclaimsSeed() {
		if err := p.Seed.Unclaim(ctx); err != nil {
			return err
		}
	}
	objects := slices.Concat(c.narrowed, p.Stale.Objects, p.Stale.Credentials, p.Transient)
	return c.write(objects, p.Stale.Namespaces, []*apply.Change{p.Settle})(ctx)
}

func (r *run) askToRetry(ctx context.Context) error {
	return registration.AskToRetry(ctx, r.clusters, r.applier.SeedName)
}
