package operation

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/parallel"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/apply"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/wait"
)

// mostRounds is how often a delete removes a Seed that comes back.
const mostRounds = 3

// ErrRolledBack is in the error of a change that was undone.
var ErrRolledBack = errors.New("rolled back")

// rolledBack adds that to an error, and nothing to its message.
type rolledBack struct{ error }

func (e rolledBack) Unwrap() []error { return []error{e.error, ErrRolledBack} }

// execute prepares a plan, and carries it out.
func (r *run) execute(ctx context.Context) error {
	ctx, err := r.prepare(ctx)
	switch {
	case err != nil:
		return err
	case r.plan.Empty() && r.setting.Purpose == model.ToDelete:
		r.log.Infof("Nothing to remove")
		return nil
	case r.plan.Empty() && r.setting.Purpose == model.ToReconcile:
		r.log.Infof("Nothing to change")
	case r.plan.NoRollback != "":
		r.log.Infof("If this rollout fails there is no rollback, because %s", r.plan.NoRollback)
	}
	return r.carryOut(ctx)
}

// carryOut is the one loop that runs a plan's steps.
func (r *run) carryOut(ctx context.Context) error {
	if r.setting.Purpose == model.ToDelete && r.seed == nil {
		r.events.Forget(ctx)
	}
	applier := &apply.Applier{Clusters: r.clusters, Setting: r.setting, State: r.desired.State, Deployment: r.snapshot.View.Deployment}
	waiter := &wait.Waiter{
		Clusters: r.clusters, Before: r.snapshot, Plan: r.plan, Conditions: r.job.imports.RequiredConditions, View: r.snapshot.View,
	}
	for _, step := range waiter.Plan.Steps {
		err := r.carryOutStep(ctx, step, applier, waiter)
		switch {
		case err != nil && step.OnFailure != nil && failure.Of(err).Kind == failure.Unhealthy && !errors.Is(err, wait.ErrInterference):
			return r.recover(ctx, step.OnFailure, err, applier, waiter)
		case err != nil:
			return err
		case r.plan != waiter.Plan:
			return r.carryOut(ctx)
		}
	}
	return r.plan.Failure
}

func (r *run) carryOutStep(ctx context.Context, step model.Step, applier *apply.Applier, waiter *wait.Waiter) error {
	if step.Writes() {
		reason := gardencorev1beta1.EventReconciling
		if r.wrote = true; r.setting.Purpose == model.ToDelete {
			reason = gardencorev1beta1.EventDeleting
		}
		r.events.Record(ctx, corev1.EventTypeNormal, reason, step.Name)
	}
	return r.step(step.Name, func() error {
		for _, batch := range step.Batches {
			if batch[0].Verb == model.Replan {
				return r.replan(ctx)
			}
			if err := parallel.Each(ctx, batch, applier.Do); err != nil {
				return err
			}
			waiter.Deployment, waiter.Changed = applier.Deployment, r.wrote
			err := parallel.Each(ctx, batch, waiter.For)
			if r.seed = waiter.View.Seed; r.seed != nil {
				r.events.Seed = r.seed
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// recover carries out what follows a failed step. It has a time of its own, since the run's may be over.
func (r *run) recover(ctx context.Context, recovery *model.Recovery, cause error, applier *apply.Applier, waiter *wait.Waiter) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cmp.Or(recovery.Timeout, r.job.timeout))
	defer cancel()
	defer context.AfterFunc(r.interruption, cancel)()
	if r.lock != nil {
		ctx = r.lock.Guard(ctx)
	}
	if len(recovery.Steps) > 0 {
		r.log.Infof("Going back, because %s", strings.TrimSuffix(strings.SplitN(cause.Error(), "\n", 2)[0], ":"))
	}
	// What the plan expected of its own rollout does not hold for this one.
	waiter.Plan = &model.Plan{HandsOver: r.plan.HandsOver || r.plan.ClaimsResource}

	outcome := failure.Unhealthy.New("%s: %w", recovery.Outcome, cause).WithRemedy("%s", cmp.Or(recovery.Remedy, failure.Of(cause).Remedy))
	for _, step := range recovery.Steps {
		if err := r.carryOutStep(ctx, step, applier, waiter); err != nil {
			outcome = failure.Unhealthy.New("%w\nThen %s failed too: %w", cause, recovery.Name, err).
				WithRemedy("The seed may be down. Mend the causes, and run again with these imports or the previous ones.")
			outcome.Detail = failure.Of(cause).Detail
			return outcome
		}
	}
	if outcome.Detail = failure.Of(cause).Detail; r.plan.RollsBack {
		return rolledBack{outcome}
	}
	return outcome
}

// replan replaces the plan of a delete. If that has to delete the Seed again, the checks have their say again too.
func (r *run) replan(ctx context.Context) error {
	if err := r.draft(ctx); err != nil {
		return err
	}
	if !slices.ContainsFunc(r.plan.Actions(), func(action model.Action) bool { return action.Verb == model.Replan }) {
		return nil
	}
	if r.replans++; r.replans == mostRounds {
		return failure.Unhealthy.New("Seed %s has come back %d times after its deletion", r.setting.SeedName, mostRounds).
			WithRemedy("Something else registers it, such as a gardenlet in another cluster. Stop that, and run delete again.")
	}
	if err := cmp.Or(r.check(ctx), r.checks.ErrWith("so it stays")); err != nil {
		return failure.Unexpected.New("the Seed has come back after its deletion, and deleting it again is %w", err).
			WithRemedy("The gardenlet is stopped. Run reconcile to start it again, and delete once the checks allow that.")
	}
	return nil
}
