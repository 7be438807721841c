package observe

import (
	"context"
	"fmt"

	"github.com/gardener/gardener/pkg/apis/core"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/access"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/lock"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/known"
)

// Review asks what only a plan makes worth asking. An empty plan costs no request.
func Review(ctx context.Context, clusters cluster.Pair, s *model.Snapshot, plan *model.Plan) (model.Review, error) {
	review := model.Review{Lacking: model.Read[[]string](nil)}
	if plan.Empty() {
		return review, nil
	}
	needed := plan.Rights(s.Setting.SeedName)
	if s.Setting.Scope.In(model.WithSeedCluster) {
		needed = append(needed, lock.Rights()...)
	}
	r := newReader(clusters, s.Setting)
	learn(r, &review.Lacking, func(ctx context.Context) ([]string, error) { return access.Lacking(ctx, clusters, needed) })
	if plan.Start != nil && plan.Start.GardenAddress != "" {
		r.reads = append(r.reads, func(ctx context.Context) error {
			review.Distrust = distrust(ctx, clusters, plan.Start.GardenAddress)
			return nil
		})
	}
	err := r.round(ctx)
	return review, err
}

// distrust says why a gardenlet would lose the garden once it has replaced its CA with the garden's own, as it does at each
// start. It is empty if it would not, or if that cannot be seen from here.
func distrust(ctx context.Context, clusters cluster.Pair, address string) string {
	published, _ := clusters.Get(ctx, known.GardenCA)
	server := model.Server{Address: address, CA: []byte(published.Text("data", "ca.crt"))}
	if len(server.CA) == 0 {
		return ""
	}
	if _, err := cluster.Probe(ctx, server.Config()); cluster.IsUntrusted(err) {
		return fmt.Sprintf("a gardenlet trusts only the CA in the garden's %s, and %s has another's certificate (%v)", known.GardenCA, address, err)
	}
	return ""
}

// ShootOperations counts those under way on a seed. It reads page by page, since a seed's Shoots are many and large.
func ShootOperations(ctx context.Context, clusters cluster.Pair, seedName string) (count int, err error) {
	for next := ""; ; {
		var page gardencorev1beta1.ShootList
		onSeed := client.MatchingFields{core.ShootSeedName: seedName}
		if err := clusters.Garden.List(ctx, &page, onSeed, client.Limit(100), client.Continue(next)); err != nil {
			return 0, err
		}
		for _, shoot := range page.Items {
			if last := shoot.Status.LastOperation; last != nil && last.State == gardencorev1beta1.LastOperationStateProcessing {
				count++
			}
		}
		if next = page.Continue; next == "" {
			return count, nil
		}
	}
}
