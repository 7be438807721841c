package gardenlet

import (
	"context"
	"errors"
	"fmt"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/apply"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/event"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/lock"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/watch"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/plan"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/preflight"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/render/chart"
)

// run is the state of one operation.
type run struct {
	*Job

	purpose snapshot.Purpose
	// preview is true for an operation that only looks, and so never waits either.
	preview bool

	clusters cluster.Pair
	applier  apply.Applier
	shoot    *gardencorev1beta1.Shoot
	desired  plan.Desired
	chart    *chart.Chart
	checks   preflight.Report

	lock   *lock.Lock
	events event.Recorder
	wrote  bool
}

// operate gives an operation its deadline and its log, and tidies up after it.
func operate[T any](ctx context.Context, r *run, operation func(context.Context) (T, error)) (T, error) {
	r.log.ForgetWarnings()
	ctx, cancel := context.WithTimeout(r.log.Into(ctx), r.timeout)
	defer cancel()

	result, err := operation(ctx)
	if err != nil {
		err = r.classify(ctx, err)
		if r.wrote && !r.lock.Lost() {
			r.events.Record(ctx, corev1.EventTypeWarning, "Failed", err.Error())
		}
	}
	if r.lock != nil {
		r.lock.Release(ctx)
	}
	r.events.Flush()
	return result, err
}

func (r *run) classify(ctx context.Context, err error) error {
	known := failure.Of(err)
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		err = failure.Unexpected.New("interrupted: %w", err).WithRemedy("Run again: the next run carries on from here.")
	case known.Kind == failure.Unexpected && errors.Is(err, context.DeadlineExceeded):
		err = failure.Unhealthy.New("%w (the run may take %s): %w", watch.ErrTimeout, r.timeout, err).
			WithRemedy("Allow a longer timeout, and run again: the next run carries on from here.")
	case known.Kind == failure.Unexpected && cluster.IsDenied(err):
		known.Remedy = "Grant the rights in docs/permissions.md, and run again."
		err = &known
	case r.wrote && (known.Kind == failure.Invalid || known.Kind == failure.Refused):
		known.Kind = failure.Unexpected // Those two promise that nothing was written.
		err = &known
	}
	return r.redacted(err)
}

// redacted is the last thing that happens to an error.
func (j *Job) redacted(err error) error {
	known := failure.Of(err)
	known.Cause = redactedError{message: j.log.Redact(err.Error()), cause: err}
	known.Remedy, known.Detail = j.log.Redact(known.Remedy), j.log.Redact(known.Detail)
	return &known
}

type redactedError struct {
	message string
	cause   error
}

func (e redactedError) Error() string { return e.message }

// Is lets callers test for a sentinel such as context.Canceled, without handing out the unredacted error.
func (e redactedError) Is(target error) bool { return errors.Is(e.cause, target) }

// step is one stage of an operation.
type step struct {
	name string
	// needed is false for a step with nothing to do, which is neither run nor shown.
	needed bool
	writes bool
	do     func(context.Context) error
}

func change(name string, needed bool, do func(context.Context) error) step {
	return step{name: name, needed: needed, writes: true, do: do}
}

func look(name string, needed bool, do func(context.Context) error) step {
	return step{name: name, needed: needed, do: do}
}

// steps runs the needed steps in turn. It is the one place that logs them and records their Events.
func (r *run) steps(ctx context.Context, steps ...step) error {
	for _, s := range steps {
		if !s.needed {
			continue
		}
		if s.writes {
			r.wrote = true
			reason := gardencorev1beta1.EventReconciling
			if r.purpose == snapshot.Delete {
				reason = gardencorev1beta1.EventDeleting
			}
			r.events.Record(ctx, corev1.EventTypeNormal, reason, s.name)
		}
		if err := r.log.Step(s.name, func() error { return s.do(ctx) }); err != nil {
			if failure.Of(err).Kind == failure.Unexpected {
				return fmt.Errorf("%s: %w", s.name, err)
			}
			return err
		}
	}
	return nil
}

// write is a step's work that consists of stages of changes, each of which is written at once.
func (r *run) write(stages ...[]*apply.Change) func(context.Context) error {
	return func(ctx context.Context) error {
		for _, stage := range stages {
			if err := r.applier.Write(ctx, stage...); err != nil {
				return err
			}
		}
		return nil
	}
}
