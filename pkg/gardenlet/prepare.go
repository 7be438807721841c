package gardenlet

import (
	"context"
	"errors"
	"slices"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/addon"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/apply"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/await"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/chart"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/config"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/descriptor"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/lock"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/plan"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/preflight"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/rights"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/target"
)

func (j *Job) needImports() error {
	if j.config == nil {
		return failure.Invalid.New("there are no imports").WithRemedy("Give an imports file with --imports or IMPORTS_PATH. `init` prints one.")
	}
	return nil
}

func (j *Job) needImage() error {
	if err := j.needImports(); err != nil || j.imports().RegisterOnly {
		return err
	}
	return j.noImage
}

// open connects, and works out what the input asks for.
func (r *run) open(ctx context.Context) error {
	return r.steps(ctx, look("Connecting to the clusters", true, func(ctx context.Context) error {
		if err := r.connect(ctx); err != nil {
			return err
		}
		r.applier = apply.Applier{Clusters: r.clusters, Bare: r.options.IntegrationTest}
		r.desired.PlainGarden = r.options.IntegrationTest
		if r.desired.Config != nil {
			r.applier.SeedName = r.desired.Config.Seed.GetName()
		}
		switch r.purpose {
		case snapshot.Reconcile:
			return r.render(ctx)
		case snapshot.Delete:
			r.renderNames(ctx)
		case snapshot.Tend:
		}
		return nil
	}))
}

// render needs no cluster, but uses what those at hand tell.
func (r *run) render(ctx context.Context) (err error) {
	in, g := r.imports(), r.desired.Config
	if r.desired.BackupData = in.SeedBackupCredentials; r.shoot != nil && in.Shoot.CopyBackupCredentials && g.Configuration.SeedConfig.Spec.Backup != nil {
		if r.desired.BackupData, err = target.ShootCredentials(ctx, r.clusters, r.shoot); err != nil {
			return err
		}
		for _, value := range r.desired.BackupData {
			r.log.Hide(string(value))
		}
	}
	if in.RegisterOnly {
		return nil
	}
	chartErr := r.renderChart(ctx, g)
	r.desired.Addons, err = addon.Render(ctx, r.clusters, in, g.Seed.GetName())
	return errors.Join(chartErr, err)
}

// renderNames finds the names of our objects for when the inventory is lost. A delete must not depend on a registry, so
// it makes do with the embedded chart, or with none.
func (r *run) renderNames(ctx context.Context) {
	if r.clusters.Seed == nil {
		return
	}
	g, in := *r.desired.Config, *r.imports()
	in.Chart = ""
	g.Imports, g.Image = &in, descriptor.Image{}
	if err := r.renderChart(ctx, &g); err != nil {
		r.log.Debugf("Only the inventory tells what is ours, since the embedded chart does not render: %v", err)
	}
	r.desired.Addons = addon.Declared(&in)
}

func (r *run) renderChart(ctx context.Context, g *config.Gardenlet) (err error) {
	if r.chart, err = chart.OpenGardenlet(ctx, g); err != nil {
		return err
	}
	manifests, err := r.chart.Gardenlet(g, r.kubernetesVersion())
	if err != nil {
		return err
	}
	for _, manifest := range manifests {
		r.desired.Chart = append(r.desired.Chart, &object.Object{Unstructured: manifest, Side: object.Seed})
	}
	return r.clusters.Place(r.desired.Chart, object.GardenNamespace.Name)
}

func (r *run) kubernetesVersion() string {
	if r.clusters.Seed == nil {
		return ""
	}
	return r.clusters.Seed.Version.GitVersion
}

// observe takes the snapshot.
func (r *run) observe(ctx context.Context, request snapshot.Request) (*snapshot.Snapshot, error) {
	s, err := snapshot.Take(ctx, r.clusters, request)
	if err != nil {
		return nil, err
	}
	// An earlier delete is still at work, and what the snapshot shows in that namespace is about to go.
	if namespace := s.Live(object.GardenNamespace); namespace.Terminating() && r.purpose == snapshot.Reconcile && !r.preview {
		if err := await.Gone(ctx, r.clusters, namespace); err != nil {
			return nil, err
		}
		return r.observe(ctx, request)
	}
	if !s.PlainGarden {
		r.events.Garden, r.events.SeedName, r.events.Seed, r.events.Shoot = r.clusters.Garden, s.SeedName, s.Seed, r.shoot
	}
	return s, nil
}

// check runs the checks on a plan that needs these rights. A plan with nothing to write needs none.
func (r *run) check(ctx context.Context, s *snapshot.Snapshot, found preflight.Planned, writes bool, needed []rights.Right) (err error) {
	in := &preflight.Input{Snapshot: s, Planned: found, KubernetesVersion: r.kubernetesVersion(), Shoot: r.shoot, Preview: r.preview}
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

// planReconcile observes, plans and checks. It returns the plan also when a check refuses it.
func (r *run) planReconcile(ctx context.Context) (*plan.Reconcile, error) {
	s, err := r.observe(ctx, r.desired.Request(snapshot.Reconcile))
	if err != nil {
		return nil, err
	}
	p, err := plan.ForReconcile(ctx, r.applier, s, r.desired)
	if err != nil {
		return nil, err
	}
	return p, r.check(ctx, s, p.Found, !p.Empty(), p.Rights())
}

// planDelete is planReconcile for a delete.
func (r *run) planDelete(ctx context.Context) (*plan.Delete, error) {
	p, err := r.replanDelete(ctx)
	if err != nil {
		return nil, err
	}
	return p, r.check(ctx, p.Snapshot, p.Found, !p.Empty(), p.Rights())
}

func (r *run) replanDelete(ctx context.Context) (*plan.Delete, error) {
	s, err := r.observe(ctx, r.desired.Request(snapshot.Delete))
	if err != nil {
		return nil, err
	}
	return plan.ForDelete(ctx, r.applier, s, r.desired, slices.Contains(r.waived, "owner"))
}

// intent is any plan.
type intent interface {
	Empty() bool
	Observed() *snapshot.Snapshot
}

// prepare makes a plan that is safe to carry out: checked and, if it writes, made or confirmed under the lock. It
// returns the context to carry it out in.
func prepare[P intent](ctx context.Context, r *run, makePlan func(context.Context) (P, error)) (_ context.Context, p P, err error) {
	planning := look("Planning and checking", true, func(ctx context.Context) (err error) {
		p, err = makePlan(ctx)
		return err
	})
	if err := r.steps(ctx, planning); err != nil {
		return ctx, p, err
	}
	// A Lease that is there belongs to a run that may change what we saw, or to a killed one, and then we clear it.
	if s := p.Observed(); r.clusters.Seed == nil || p.Empty() && s.Live(object.Lock) == nil {
		return ctx, p, nil
	}

	err = r.steps(ctx, look("Taking the lock", true, func(ctx context.Context) (err error) {
		if r.lock, err = lock.Acquire(ctx, r.clusters, r.applier.SeedName); err != nil {
			return err
		}
		if planning.needed = r.lock.Contended || p.Empty(); !planning.needed {
			planning.needed, err = p.Observed().Outdated(ctx, r.clusters)
		}
		return err
	}))
	if err != nil {
		return ctx, p, err
	}
	ctx = r.lock.Guard(ctx)
	err = r.steps(ctx, planning)
	return ctx, p, err
}
