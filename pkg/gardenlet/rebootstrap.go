package gardenlet

import (
	"context"
	"net/url"
	"slices"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/bootstrap"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/health"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/preflight"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/rights"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

// Rebootstrap gives the running gardenlet a new certificate, whoever deployed it, and returns when the Seed is healthy.
// It changes nothing else. The gardenlet keeps its address for the garden, unless another is given.
func (j *Job) Rebootstrap(ctx context.Context, gardenAddress string) (*Status, error) {
	r := &run{Job: j, purpose: snapshot.Tend}
	return operate(ctx, r, func(ctx context.Context) (*Status, error) {
		if err := r.rebootstrap(ctx, gardenAddress); err != nil {
			return nil, err
		}
		s, err := r.observeRunning(ctx)
		if err != nil {
			return nil, err
		}
		status := r.describeGardenlet(s)
		status.Healthy = true
		return status, nil
	})
}

// repair is the plan of a rebootstrap.
type repair struct {
	snapshot    *snapshot.Snapshot
	credentials *bootstrap.Plan
}

func (repair) Empty() bool                    { return false }
func (p repair) Observed() *snapshot.Snapshot { return p.snapshot }

func (r *run) rebootstrap(ctx context.Context, address string) error {
	if r.options.IntegrationTest || r.imports().RegisterOnly {
		return failure.Invalid.New("rebootstrap needs a garden and a seed cluster, which --integration-test and registerOnly rule out")
	}
	if server, err := url.Parse(address); address != "" && (err != nil || server.Scheme != "https" || server.Host == "") {
		return failure.Invalid.New("the garden's address %q is not an https:// URL", address)
	}
	if err := r.open(ctx); err != nil {
		return err
	}
	ctx, p, err := prepare(ctx, r, func(ctx context.Context) (repair, error) { return r.planRepair(ctx, address) })
	if err != nil {
		return err
	}

	var restarted *object.Object
	return r.steps(ctx,
		change("Replacing the gardenlet's kubeconfig", true, func(ctx context.Context) (err error) {
			restarted, err = p.credentials.Renew(ctx)
			return err
		}),
		look("Waiting for a healthy Seed", true, func(ctx context.Context) error {
			return r.awaitRepaired(ctx, p.snapshot, restarted, p.credentials, health.Healthy)
		}),
	)
}

func (r *run) planRepair(ctx context.Context, address string) (repair, error) {
	s, err := r.observeRunning(ctx)
	if err != nil {
		return repair{}, err
	}
	credentials := bootstrap.ForRepair(ctx, r.applier, s, "rebootstrap was asked for", address)
	if credentials == nil {
		return repair{}, failure.Refused.New("the cluster has no gardenlet that keeps its kubeconfig in a Secret of its own, " +
			"and nothing was written").
			WithRemedy("A gardenlet with no gardenClientConnection.kubeconfigSecret gets its kubeconfig from whoever deploys it: " +
				"give it a new one there.")
	}
	needed := slices.Concat(credentials.Rights(), rights.On(object.Deployment, "patch"), rights.ToAwaitGardenlet(s.SeedName))
	return repair{s, credentials}, r.check(ctx, s, preflight.Planned{Distrust: credentials.Distrust(ctx)}, true, needed)
}
