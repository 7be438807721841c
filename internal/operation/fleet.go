package operation

import (
	"context"
	"fmt"
	"slices"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"k8s.io/utils/ptr"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/lock"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/health"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/known"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/connect"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/observe"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/report"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/wait"
)

// Survey is what a fleet has to know of a seed before it changes any. Package gardenlet describes the fields.
type Survey struct {
	// Findings is nil if there is no plan.
	Findings               *Findings
	SetAside               string
	Settled, Sick          bool
	Unchanged              time.Duration
	Cluster, IngressDomain string
}

// Survey is Plan for a fleet. A seed that is set aside is no error, whatever the checks say of it.
func (j *Job) Survey(ctx context.Context, writesLater bool) (*Survey, error) {
	purpose := model.ToReconcile
	if j.imports.Uninstall != "" {
		purpose = model.ToDelete
	}
	survey := &Survey{}
	_, err := operate(ctx, j, purpose, func(ctx context.Context, r *run) (_ *Findings, err error) {
		r.writesLater = writesLater
		survey.Findings, err = r.previewPlan(ctx)
		r.complete(survey)
		return nil, err
	})
	if survey.SetAside != "" && ctx.Err() == nil {
		err = nil
	}
	return survey, err
}

func (r *run) complete(survey *Survey) {
	survey.SetAside = r.setAside()
	s := r.snapshot
	if survey.Findings == nil {
		return
	}
	_, kubeSystem := known.Identity(object.Seed)
	survey.Cluster = s.Live(kubeSystem).Text("metadata", "uid")
	survey.IngressDomain = ptr.Deref(r.desired.Config.Configuration.SeedConfig.Spec.Ingress, gardencorev1beta1.Ingress{}).Domain
	survey.Unchanged = s.View.Now.Sub(s.LastChange())
	healthy := r.setting.Purpose == model.ToDelete || len(report.Problems(r.desired, s)) == 0
	survey.Settled = healthy && r.plan.Empty() && r.plan.Failure == nil && s.Live(lock.Lease) == nil
	survey.Sick = !healthy && (r.plan.Empty() || r.plan.RetriedError != "")
}

// setAside says how someone has taken the seed out of service on purpose, unless the check for that is waived.
func (r *run) setAside() string {
	if reason := r.hibernated(); reason != "" && !slices.Contains(r.job.waived, "shoot") {
		return reason
	}
	if r.snapshot == nil {
		return ""
	}
	switch found := report.InterventionsIn(r.snapshot, nil); {
	case found.EmergencyStop:
		return "Gardener's emergency stop is on"
	case slices.Contains(r.job.waived, "paused"):
	case found.Paused != nil:
		return fmt.Sprintf("it is paused (%q)", r.log.Redact(*found.Paused))
	case found.RolloutPaused:
		return "its rollout is paused"
	}
	return ""
}

// Soak returns when the seed has been unchanged for a time, and fails if it is not healthy meanwhile.
func (j *Job) Soak(ctx context.Context, duration time.Duration) error {
	if j.imports.RegisterOnly || j.imports.Uninstall != "" || j.options.IntegrationTest {
		return nil
	}
	_, err := operate(ctx, j, model.ToInspect, func(ctx context.Context, r *run) (struct{}, error) {
		r.preview = true
		if err := r.open(ctx); err != nil {
			return struct{}{}, err
		}
		if err := r.observe(ctx); err != nil {
			return struct{}{}, err
		}
		// The soak is no part of the seed's timeout.
		ctx, cancel := context.WithTimeout(r.log.Into(r.interruption), duration+j.timeout)
		defer cancel()
		waiter := &wait.Waiter{Clusters: r.clusters, Before: r.snapshot, Plan: &model.Plan{}, Conditions: j.imports.RequiredConditions}
		return struct{}{}, r.step("Soaking", func() error { return waiter.Stays(ctx, r.snapshot.LastChange().Add(duration)) })
	})
	return err
}

// SeedInGarden is one Seed as the garden knows it.
type SeedInGarden struct {
	Seed     *gardencorev1beta1.Seed
	Problems []string
	// DeployedBy is a kind, or empty. Shoots is nil if they cannot be listed.
	DeployedBy string
	Shoots     *int
}

// AllSeeds needs only the garden.
func (j *Job) AllSeeds(ctx context.Context) ([]SeedInGarden, error) {
	return operate(ctx, j, model.ToInspect, func(ctx context.Context, r *run) (all []SeedInGarden, err error) {
		if r.clusters.Garden, err = connect.Garden(ctx, j.sources); err != nil {
			return nil, err
		}
		garden, err := observe.Garden(ctx, r.clusters)
		if err != nil {
			return nil, err
		}
		deployedBy := map[string]string{}
		for _, fact := range garden.Deployers {
			deployers, err := fact.Get()
			if err != nil {
				r.log.Warnf("Who deploys each gardenlet is not fully known: %v", err)
			}
			for _, deployer := range deployers {
				deployedBy[deployer.GetName()] = deployer.GetKind()
			}
		}
		shoots, shootsErr := garden.Shoots.Get()
		if shootsErr != nil {
			r.log.Warnf("The number of Shoots is unknown: %v", shootsErr)
		}
		for _, seed := range garden.Seeds {
			view := health.View{Seed: &seed, Now: garden.Now, ClockSkew: garden.ClockSkew}
			for i := range garden.Leases {
				if garden.Leases[i].Name == seed.Name {
					view.Lease = &garden.Leases[i]
				}
			}
			found := SeedInGarden{Seed: &seed, Problems: health.JudgeGarden(view, nil), DeployedBy: deployedBy[seed.Name]}
			if shootsErr == nil {
				found.Shoots = new(shoots[seed.Name])
			}
			all = append(all, found)
		}
		return all, nil
	})
}
