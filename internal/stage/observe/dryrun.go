package observe

import (
	"context"
	"fmt"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/parallel"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/ssa"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/known"
)

// Differences compares manifests with the snapshot, by dry run where that leaves doubt. One that needs no change has none.
func Differences(ctx context.Context, clusters cluster.Pair, s *model.Snapshot, manifests []*object.Object) (model.Differences, error) {
	found, err := parallel.Map(ctx, manifests, func(ctx context.Context, manifest *object.Object) (*ssa.Difference, error) {
		live, err := s.Objects[manifest.Ref()].Get()
		switch {
		case err != nil:
			return nil, cluster.Failed("comparing", manifest.Ref(), err)
		case manifest.Ref().GroupKind() == known.SeedKind:
			return trySeed(ctx, clusters, live, manifest)
		default:
			return ssa.Compare(ctx, clusters, live, manifest)
		}
	})
	differences := model.Differences{}
	for i, difference := range found {
		differences[manifests[i].Ref()] = difference
	}
	return differences, err
}

// trySeed always gives a result, since the garden's admission judges the Seed even when it does not change.
func trySeed(ctx context.Context, clusters cluster.Pair, live, seed *object.Object) (_ *ssa.Difference, err error) {
	result := seed.Copy()
	if live == nil {
		// If the gardenlet has just registered it, admission has passed.
		err = client.IgnoreAlreadyExists(clusters.Garden.Create(ctx, result.Unstructured, client.DryRunAll))
	} else {
		result.SetResourceVersion("") // Its status changes all the time, and is not ours to compare.
		err = retry.RetryOnConflict(cluster.Conflicts, func() error { return clusters.Garden.Update(ctx, result.Unstructured, client.DryRunAll) })
	}
	if !cluster.IsDenied(err) && !cluster.IsRefused(err) && !apierrors.IsNotFound(err) {
		return &ssa.Difference{Result: result}, cluster.Failed("trying", seed.Ref(), err)
	}

	// The garden does not say what it would make of the Seed, so its defaults have to do.
	objection := fmt.Errorf("the garden refuses Seed %s: %w", seed.GetName(), err)
	typed, err := object.As[gardencorev1beta1.Seed](seed)
	if err != nil {
		return nil, err
	}
	gardencorev1beta1.SetObjectDefaults_Seed(typed)
	return &ssa.Difference{Result: object.New(seed.Ref(), gardencorev1beta1.SchemeGroupVersion.Version, typed), Objection: objection}, nil
}
