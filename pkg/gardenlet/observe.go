package gardenlet

import (
	"context"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/watch"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

// observe takes the snapshot.
func (r *run) observe(ctx context.Context, request snapshot.Request) (*snapshot.Snapshot, error) {
	s, err := snapshot.Take(ctx, r.clusters, request)
	if err != nil {
		return nil, err
	}
	r.log.Hide(s.ExposedCredentials()...)
	// An earlier delete is still at work, and what the snapshot shows in that namespace is about to go.
	if namespace := s.Live(object.GardenNamespace); namespace.Terminating() && r.purpose == snapshot.Reconcile && !r.preview {
		if err := watch.Gone(ctx, r.clusters, namespace); err != nil {
			return nil, err
		}
		return r.observe(ctx, request)
	}
	if !s.PlainGarden {
		r.events.Garden, r.events.SeedName, r.events.Seed, r.events.Shoot = r.clusters.Garden, s.SeedName, s.Seed, r.shoot
	}
	return s, nil
}

// observeRunning takes a snapshot of the imports' seed or, without imports, of the one whose gardenlet the cluster runs.
func (r *run) observeRunning(ctx context.Context, more ...object.Ref) (_ *snapshot.Snapshot, err error) {
	if r.applier.SeedName == "" {
		if r.applier.SeedName, err = snapshot.RunningSeedName(ctx, r.clusters); err != nil {
			return nil, err
		}
	}
	return r.observe(ctx, snapshot.Request{
		Purpose: snapshot.Tend, SeedName: r.applier.SeedName, Config: r.desired.Config,
		Objects: more, PlainGarden: r.options.IntegrationTest,
	})
}
