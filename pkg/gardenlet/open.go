package gardenlet

import (
	"context"
	"errors"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/addon"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/apply"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/render/chart"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/target"
)

// open makes sure that the input suffices for the run's purpose, connects, and works out what the input asks for.
func (r *run) open(ctx context.Context) error {
	if err := r.needInput(); err != nil {
		return err
	}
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

func (r *run) needInput() error {
	switch r.purpose {
	case snapshot.Reconcile:
		return r.needImage()
	case snapshot.Delete:
		return r.needImports()
	default:
		return nil
	}
}

// render needs no cluster, but uses what those at hand tell.
func (r *run) render(ctx context.Context) (err error) {
	in, g := r.imports(), r.desired.Config
	r.desired.BackupData = in.SeedBackupCredentials
	if r.shoot != nil && in.Shoot.CopyBackupCredentials && g.Configuration.SeedConfig.Spec.Backup != nil {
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
	r.desired.Addons, err = addon.Render(ctx, r.clusters, g)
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
	g.Imports, g.Image = &in, model.Image{}
	if err := r.renderChart(ctx, &g); err != nil {
		r.log.Debugf("Only the inventory tells what is ours, since the embedded chart does not render: %v", err)
	}
	r.desired.Addons = addon.Declared(&in)
}

func (r *run) renderChart(ctx context.Context, g *model.Config) (err error) {
	if r.chart, err = chart.OpenGardenlet(ctx, g); err != nil {
		return err
	}
	manifests, err := r.chart.Gardenlet(g, r.clusters.SeedVersion())
	if err != nil {
		return err
	}
	for _, manifest := range manifests {
		r.desired.Chart = append(r.desired.Chart, &object.Object{Unstructured: manifest, Side: object.Seed})
	}
	return r.clusters.Place(r.desired.Chart, object.GardenNamespace.Name)
}
