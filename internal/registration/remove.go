package registration

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gardener/gardener/pkg/apis/core"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/progress"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/health"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/watch"
)

const evidenceTimeout = 3 * time.Second

// NeedsGardenlet reports whether only a running gardenlet can finish the Seed's deletion.
func NeedsGardenlet(seed *gardencorev1beta1.Seed) bool {
	return seed != nil && slices.Contains(seed.Finalizers, gardencorev1beta1.GardenerName)
}

// Remove deletes the Seed and waits until it is gone. If it does not go, the error names what holds it.
func Remove(ctx context.Context, clusters cluster.Pair, seed *object.Object) error {
	if !seed.Terminating() {
		err := retry.RetryOnConflict(cluster.Conflicts, func() error {
			return clusters.Garden.Delete(ctx, seed.DeepCopy(), client.Preconditions{UID: new(seed.GetUID())})
		})
		// A conflict that lasts means that this Seed is gone, and another has its name.
		if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			return cluster.Failed("deleting", seed.Ref(), err)
		}
	}
	err := awaitGone(ctx, clusters, seed)
	if err == nil {
		progress.From(ctx).Infof("deleted %s", seed.Ref())
	}
	if !errors.Is(err, watch.ErrTimeout) {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), evidenceTimeout)
	defer cancel()
	if holders := holdersOf(ctx, clusters, seed); len(holders) > 0 {
		return fmt.Errorf("%w\n- the gardenlet's finalizer waits for %s", err, object.Summary(holders))
	}
	return err
}

func awaitGone(ctx context.Context, clusters cluster.Pair, seed *object.Object) error {
	var setback health.Setback
	w := watch.New(clusters)
	mirror := watch.Add[watch.Leaving](w, seed.Ref())
	err := w.Until(ctx, seed.Ref().String()+" to be gone", func() ([]string, error) {
		live := mirror.One()
		if live == nil || live.UID != seed.GetUID() {
			return nil, nil
		}
		setback.Note(live.Status.LastOperation)
		return live.HeldBy(), nil
	})
	return setback.AddTo(err)
}

// holdersOf lists what the gardenlet wants gone before it lets the Seed go, as far as that can be read.
func holdersOf(ctx context.Context, clusters cluster.Pair, seed *object.Object) []object.Ref {
	var holders []object.Ref
	for _, query := range []struct{ kind, field, value string }{
		{"Shoot", core.ShootSeedName, seed.GetName()},
		{"BackupEntry", core.BackupEntryBucketName, string(seed.GetUID())},
		{"BackupBucket", core.BackupBucketSeedName, seed.GetName()},
		{"ControllerInstallation", core.SeedRefName, seed.GetName()},
	} {
		kind := object.Garden.Ref(schema.GroupKind{Group: gardencorev1beta1.GroupName, Kind: query.kind}, "", "")
		found, _ := clusters.Names(ctx, kind, client.MatchingFields{query.field: query.value})
		holders = append(holders, found...)
	}
	if clusters.Seed == nil {
		return holders
	}

	all, err := clusters.List(ctx, object.Seed.Ref(object.ManagedResourceKind, "", ""))
	if err != nil {
		return holders
	}
	for _, resource := range all {
		if resource.Text("spec", "class") == v1beta1constants.SeedResourceManagerClass {
			holders = append(holders, resource.Ref())
		}
	}
	return holders
}
