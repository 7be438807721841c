package operation

import (
	"context"
	"strings"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/addon"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/known"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/check"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/observe"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/plan"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/render"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/report"
)

// Findings is what an operation has seen. It may hold credentials, which the job's Secrets remove.
type Findings struct {
	Snapshot *model.Snapshot
	// Plan is nil if none was made.
	Plan    *model.Plan
	Summary report.Summary
	Checks  check.Report
	// ShootOperations are those that a restart would interrupt, if that is known.
	ShootOperations *int
	// Problems and Addons are a status's.
	Problems []string
	Addons   []*addon.Addon
}

func (r *run) findings() *Findings {
	found := &Findings{Snapshot: r.snapshot, Plan: r.plan, Checks: r.checks}
	if r.plan != nil {
		found.Summary = report.Summarize(r.snapshot, r.plan)
	}
	return found
}

// Plan says what a reconcile or a delete would do. A plan that a check refuses comes with the error.
func (j *Job) Plan(ctx context.Context, purpose model.Purpose) (*Findings, error) {
	if j.imports.Uninstall != "" {
		purpose = model.ToDelete
	}
	return operate(ctx, j, purpose, func(ctx context.Context, r *run) (*Findings, error) {
		if r.preview, r.planner = true, r.planReconcile; purpose == model.ToDelete {
			r.planner = r.planDelete
		}
		if err := r.open(ctx); err != nil {
			return nil, err
		}
		err := r.planAndCheck(ctx)
		if r.plan == nil {
			return nil, err
		}
		found := r.findings()
		if len(found.Summary.RestartReasons) > 0 && r.setting.Scope == model.Full {
			if count, err := observe.ShootOperations(ctx, r.clusters, r.setting.SeedName); err != nil {
				r.log.Warnf("How many Shoot operations a restart interrupts is unknown: %v", err)
			} else {
				found.ShootOperations = &count
			}
		}
		return found, err
	})
}

// Status looks once. Where the input allows, it also plans, to show the drift.
func (j *Job) Status(ctx context.Context) (*Findings, error) {
	return operate(ctx, j, model.ToInspect, func(ctx context.Context, r *run) (*Findings, error) {
		look := r.observe
		if r.preview = true; j.needImage() == nil {
			r.setting.Purpose, r.planner, look = model.ToReconcile, r.planReconcile, r.draft
		} else if j.config != nil {
			r.log.Warn("Drift is unknown, since the input names no gardenlet image")
		}
		if err := r.open(ctx); err != nil {
			return nil, err
		}
		if err := look(ctx); err != nil {
			return nil, err
		}
		if note, paused := r.snapshot.Live(known.Deployment).Field("metadata", "annotations", object.PausedAnnotation).(string); paused {
			r.log.Warnf("The gardenlet is paused (%q), so reconcile and delete are refused", note)
		}
		found := r.findings()
		if found.Addons, found.Problems = r.desired.Addons, report.Problems(r.desired, r.snapshot); len(found.Problems) > 0 {
			return found, failure.Unhealthy.New("seed %s is not healthy:\n- %s", r.setting.SeedName, strings.Join(found.Problems, "\n- ")).
				WithRemedy("reconcile repairs what it can; docs/troubleshooting.md has the rest.")
		}
		return found, nil
	})
}

// Render gives the manifests that the input alone determines. Only to validate, it can do without an image.
func (j *Job) Render(ctx context.Context, onlyToValidate bool) ([]*object.Object, error) {
	return operate(ctx, j, model.ToReconcile, func(ctx context.Context, r *run) ([]*object.Object, error) {
		if err := j.needImage(); err != nil && (!onlyToValidate || j.config == nil) {
			return nil, err
		} else if err != nil {
			r.log.Warn("The input names no gardenlet image: a reconcile needs a component descriptor, or deploymentConfiguration.image")
		}
		if j.imports.Shoot != nil {
			r.log.Warn("What the Shoot supplies is neither shown nor checked here: plan does both")
		}
		desired, err := render.All(ctx, cluster.Pair{}, j.config, nil)
		if err != nil {
			return nil, err
		}
		return plan.Offline(desired), nil
	})
}
