package operation

import (
	"cmp"
	"context"
	"strings"

	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/addon"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/known"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/check"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/observe"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/report"
)

// Findings is what an operation has seen. It may hold credentials, which the job's Secrets remove.
type Findings struct {
	Snapshot *model.Snapshot
	// Plan is nil if none was made.
	Plan          *model.Plan
	Summary       report.Summary
	Checks        check.Report
	Interventions report.Interventions
	// ShootOperations are those that a restart would interrupt, if that is known.
	ShootOperations *int
	// The rest is a status's. GardenOnly is true if the seed cluster could not be asked.
	GardenOnly bool
	Problems   []string
	Addons     []*addon.Addon
}

// hibernated says so of a seed cluster that is, or nothing.
func (r *run) hibernated() string {
	if shoot := r.setting.Shoot; shoot != nil && v1beta1helper.HibernationIsEnabled(shoot) {
		return known.Shoot(shoot.Namespace, shoot.Name).String() + " is hibernated"
	}
	return ""
}

func (r *run) findings() *Findings {
	found := &Findings{Snapshot: r.snapshot, Plan: r.plan, Checks: r.checks}
	if r.plan == nil {
		found.Interventions = report.InterventionsIn(r.snapshot, nil)
		return found
	}
	review := cmp.Or(r.review, &model.Review{})
	found.Summary, found.Interventions = report.Summarize(r.snapshot, r.plan, review.Seed), report.InterventionsIn(r.snapshot, r.plan.Deployment)
	if shoots, err := review.Shoots.Get(); err == nil {
		found.ShootOperations = new(len(shoots.Busy))
	} else if !review.Shoots.Unread() {
		r.log.Warnf("How many Shoot operations a restart interrupts is unknown: %v", err)
	}
	return found
}

// Plan says what a reconcile or a delete would do. A plan that a check refuses comes with the error.
func (j *Job) Plan(ctx context.Context, purpose model.Purpose) (*Findings, error) {
	if j.imports.Uninstall != "" {
		purpose = model.ToDelete
	}
	return operate(ctx, j, purpose, func(ctx context.Context, r *run) (*Findings, error) { return r.previewPlan(ctx) })
}

func (r *run) previewPlan(ctx context.Context) (*Findings, error) {
	if r.preview, r.planner = true, r.planReconcile; r.setting.Purpose == model.ToDelete {
		r.planner = r.planDelete
	}
	if err := r.open(ctx); err != nil {
		return nil, err
	}
	err := r.planAndCheck(ctx)
	if r.plan == nil {
		return nil, err
	}
	return r.findings(), err
}

// Status looks once. Where the input allows, it also plans, to show the drift.
func (j *Job) Status(ctx context.Context) (*Findings, error) {
	return operate(ctx, j, model.ToInspect, func(ctx context.Context, r *run) (*Findings, error) {
		look := r.observe
		if r.preview = true; j.needImage() == nil {
			r.setting.Purpose, r.planner, look = model.ToReconcile, r.planReconcile, r.draftDrift
		} else if j.config != nil {
			r.log.Warn("Drift is unknown, since the input names no gardenlet image")
		}
		err := r.open(ctx)
		if err == nil {
			err = look(ctx)
		}
		if err != nil {
			return r.askGardenAlone(ctx, err), err
		}
		if _, note, paused := r.snapshot.Pause(); paused {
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

func (r *run) draftDrift(ctx context.Context) (err error) {
	if err = r.draft(ctx); err == nil {
		r.review = &model.Review{}
		r.review.Seed, err = observe.Registration(ctx, r.clusters, r.snapshot, r.plan.Start)
	}
	return err
}

// askGardenAlone is for a seed cluster that is unreachable or hibernated. It gives nil if the garden cannot tell either.
func (r *run) askGardenAlone(ctx context.Context, cause error) *Findings {
	hibernated := r.hibernated()
	if r.clusters.Garden == nil || r.log.Seed == "" || r.job.options.IntegrationTest || hibernated == "" && failure.Of(cause).Kind != failure.Unreachable {
		return nil
	}
	r.setting.Purpose, r.setting.Scope, r.setting.SeedName = model.ToInspect, model.ClusterGone, r.log.Seed
	r.clusters.Seed, r.plan, r.desired = nil, nil, &model.Desired{Config: r.job.config}
	if r.observe(cluster.WithoutWaiting(ctx)) != nil {
		return nil
	}
	found := r.findings()
	found.GardenOnly, found.Problems = true, append([]string{cmp.Or(hibernated, cause.Error())}, report.Problems(r.desired, r.snapshot)...)
	return found
}
