package gardenlet

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/bootstrap"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/health"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

// rollout is one generation of the Deployment, to wait for.
func (r *run) rollout(s *snapshot.Snapshot, deployment *appsv1.Deployment) health.Rollout {
	return health.Rollout{
		Clusters:   r.clusters,
		SeedName:   s.SeedName,
		Deployment: deployment,
		Conditions: r.imports().RequiredConditions,
		Before:     s.View,
		Changed:    r.wrote,
	}
}

// awaitRepaired waits for a Deployment that a repair has changed. The repair may be nil.
func (r *run) awaitRepaired(
	ctx context.Context, s *snapshot.Snapshot, live *object.Object, credentials *bootstrap.Plan, level health.Level,
) error {
	deployment, err := object.As[appsv1.Deployment](live)
	if err != nil {
		return err
	}
	rollout := r.rollout(s, deployment)
	if credentials != nil && credentials.Moving {
		if err := credentials.ProveAddress(ctx, rollout); err != nil {
			return err
		}
	}
	_, err = rollout.Await(ctx, level)
	return err
}
