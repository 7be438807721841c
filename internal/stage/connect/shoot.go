package connect

import (
	"context"
	"time"

	authenticationv1alpha1 "github.com/gardener/gardener/pkg/apis/authentication/v1alpha1"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"k8s.io/client-go/rest"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/kubeconfig"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/known"
)

// kubeconfigLifetime is the shortest that the garden grants. A longer run renews it.
const kubeconfigLifetime = 10 * time.Minute

// toShoot connects through the Shoot's adminkubeconfig.
func toShoot(ctx context.Context, clusters cluster.Pair, shoot *gardencorev1beta1.Shoot) (*cluster.Cluster, error) {
	return cluster.ConnectRenewing(ctx, object.Seed, func(ctx context.Context) (*rest.Config, time.Duration, error) {
		request := &authenticationv1alpha1.AdminKubeconfigRequest{
			Spec: authenticationv1alpha1.AdminKubeconfigRequestSpec{ExpirationSeconds: new(int64(kubeconfigLifetime.Seconds()))},
		}
		if err := clusters.Garden.SubResource("adminkubeconfig").Create(ctx, shoot.DeepCopy(), request); err != nil {
			return nil, 0, failure.Unreachable.New("the garden gives no kubeconfig for %s: %w", known.Shoot(shoot.Namespace, shoot.Name), err).
				WithRemedy("The job needs the right to create shoots/adminkubeconfig, and the Shoot a running API server.")
		}
		config, err := kubeconfig.Parse(request.Status.Kubeconfig)
		if err != nil {
			return nil, 0, failure.Unreachable.New("the garden's kubeconfig for %s is unusable: %w", known.Shoot(shoot.Namespace, shoot.Name), err)
		}
		return config, request.Status.ExpirationTimestamp.Sub(clusters.Garden.Now()), nil
	}, known.Kinds)
}
