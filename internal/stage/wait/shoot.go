package wait

import (
	"context"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/watch"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/health"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/known"
)

// ForShoot returns the Shoot once it is reconciled.
func ForShoot(ctx context.Context, clusters cluster.Pair, shoot *gardencorev1beta1.Shoot) (*gardencorev1beta1.Shoot, error) {
	w, ref := watch.New(clusters), known.Shoot(shoot.Namespace, shoot.Name)
	live := watch.Add[gardencorev1beta1.Shoot](w, ref)
	err := w.Until(ctx, ref.String()+" to be reconciled", func() ([]string, error) {
		if shoot = live.One(); shoot == nil {
			return nil, failure.Unhealthy.New("%s was deleted while this run waited for it", ref)
		}
		reason := health.Unreconciled(shoot)
		if reason == "" {
			return nil, nil
		}
		if operation := shoot.Status.LastOperation; shoot.Status.ObservedGeneration == shoot.Generation &&
			operation != nil && operation.State == gardencorev1beta1.LastOperationStateFailed {
			return nil, failure.Unhealthy.New("Gardener has given up on %s: %s", ref, reason).
				WithRemedy("Mend the Shoot, annotate it with gardener.cloud/operation=retry, and run again.")
		}
		return []string{reason}, nil
	})
	return shoot, err
}
