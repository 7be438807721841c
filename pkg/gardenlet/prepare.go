package gardenlet

import (
	"context"
	"slices"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/lock"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/plan"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/preflight"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/rights"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

// intent is any plan.
type intent interface {
	Empty() bool
	Observed() *snapshot.Snapshot
}

// prepare makes a plan that is safe to carry out: checked and, if it writes, made or confirmed under the lock. It
// returns the context to carry it out in.
func prepare[P intent](ctx context.Context, r *run, makePlan func(context.Context) (P, error)) (context.Context, P, error) {
	p, err := planStep(ctx, r, makePlan)
	// A Lease that is there belongs to a run that may change what we saw, or to a killed one, and then we clear it.
	if err != nil || r.clusters.Seed == nil || p.Empty() && p.Observed().Live(object.Lock) == nil {
		return ctx, p, err
	}

	var outdated bool
	err = r.steps(ctx, look("Taking the lock", true, func(ctx context.Context) (err error) {
		if r.lock, err = lock.Acquire(ctx, r.clusters, r.applier.SeedName); err != nil {
			return err
		}
		if outdated = r.lock.Contended || p.Empty(); !outdated {
			outdated, err = p.Observed().Outdated(ctx, r.clusters)
		}
		return err
	}))
	if err != nil {
		return ctx, p, err
	}
	ctx = r.lock.Guard(ctx)
	if outdated {
		p, err = planStep(ctx, r, makePlan)
	}
	return ctx, p, err
}

// planStep makes a plan, as a step. A plan that a check refuses comes with the error.
func planStep[P intent](ctx context.Context, r *run, makePlan func(context.Context) (P, error)) (p P, err error) {
	err = r.steps(ctx, look("Planning and checking", true, func(ctx context.Context) (err error) {
		p, err = makePlan(ctx)
		return err
	}))
	return p, err
}

func (r *run) planReconcile(ctx context.Context) (*plan.Reconcile, error) {
	p, err := r.draftReconcile(ctx)
	if err != nil {
		return nil, err
	}
	return p, r.check(ctx, p.Snapshot, p.Found, !p.Empty(), p.Rights())
}

func (r *run) planDelete(ctx context.Context) (*plan.Delete, error) {
	p, err := r.draftDelete(ctx)
	if err != nil {
		return nil, err
	}
	return p, r.check(ctx, p.Snapshot, p.Found, !p.Empty(), p.Rights())
}

// draftReconcile observes and plans, but runs no check.
func (r *run) draftReconcile(ctx context.Context) (*plan.Reconcile, error) {
	s, err := r.observe(ctx, r.desired.Request(snapshot.Reconcile))
	if err != nil {
		return nil, err
	}
	return plan.ForReconcile(ctx, r.applier, s, r.desired)
}

// draftDelete is draftReconcile for a delete.
func (r *run) draftDelete(ctx context.Context) (*plan.Delete, error) {
	s, err := r.observe(ctx, r.desired.Request(snapshot.Delete))
	if err != nil {
		return nil, err
	}
	return plan.ForDelete(ctx, r.applier, s, r.desired, slices.Contains(r.waived, "owner"))
}

// check runs the checks on a plan that needs these rights. A plan with nothing to write needs none.
func (r *run) check(ctx context.Context, s *snapshot.Snapshot, found preflight.Planned, writes bool, needed []rights.Right) (err error) {
	in := &preflight.Input{Snapshot: s, Planned: found, KubernetesVersion: r.clusters.SeedVersion(), Shoot: r.shoot, Preview: r.preview}
	if r.chart != nil {
		in.ChartVersion = r.chart.Version
	}
	if writes && r.clusters.Seed != nil {
		needed = slices.Concat(needed, rights.ToLock())
	}
	if writes {
		if in.Lacking, err = rights.Lacking(ctx, r.clusters, needed); cluster.IsDenied(err) {
			in.Unreviewed = err
		} else if err != nil {
			return err
		}
	}
	r.checks = preflight.Run(in, r.waived)
	r.log.Warn(r.checks.Notices()...)
	return r.checks.Err()
}
