// Package connect reaches the two clusters: by their kubeconfigs or, for the seed cluster, through the garden.
package connect

import (
	"context"
	"errors"
	"fmt"
	"sync"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	lsv1alpha1 "github.com/gardener/landscaper/apis/core/v1alpha1"
	"k8s.io/client-go/rest"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/kubeconfig"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/once"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/progress"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/known"
)

// Sources is all that may name a cluster.
type Sources struct {
	Imports *imports.Imports
	// Garden and Seed override the imports.
	Garden, Seed *rest.Config
	// Resolved is the Target that Landscaper's container deployer has resolved, if any.
	Resolved *kubeconfig.Resolved
	// Parsed keeps the kubeconfigs of the Targets, since checking a private key is slow. It may be nil.
	Parsed *once.Cache
}

// config is nil for a seed cluster that the garden has to lead to, or that is not needed.
func (s Sources) config(side object.Side) (*rest.Config, error) {
	target := s.Imports.SeedCluster
	switch {
	case side == object.Garden && s.Garden != nil:
		return s.Garden, nil
	case side == object.Garden:
		target = s.Imports.GardenCluster
	case s.Imports.RegisterOnly:
		return nil, nil
	case s.Seed != nil || s.Imports.Shoot != nil || s.Imports.SeedKubeconfigSecret != nil:
		return s.Seed, nil
	}
	if target == nil {
		return nil, failure.Invalid.New("%sCluster: there is no kubeconfig for the %[1]s cluster", side).
			WithRemedy("Name both clusters in the imports, or with --garden-kubeconfig and --seed-kubeconfig. $KUBECONFIG is never used.")
	}
	config, err := once.Do(s.Parsed, object.Hash(target), func() (*rest.Config, error) { return kubeconfig.FromTarget(target, s.Resolved) })
	if err != nil {
		return nil, fmt.Errorf("%sCluster: %w", side, err)
	}
	return config, nil
}

// gardenKey is the same for all that reach the garden in the same way.
func (s Sources) gardenKey() string {
	if s.Garden != nil {
		return fmt.Sprintf("garden %p", s.Garden)
	}
	return "garden " + object.Hash(s.Imports.GardenCluster)
}

// Validate finds a faulty kubeconfig. A Target that only the container deployer resolves passes elsewhere, until it is used.
func (s Sources) Validate() error {
	validate := func(side object.Side, target *lsv1alpha1.Target) error {
		if target == nil || target.Spec.SecretRef != nil && s.Resolved == nil {
			return nil
		}
		_, err := s.config(side)
		return err
	}
	return errors.Join(validate(object.Garden, s.Imports.GardenCluster), validate(object.Seed, s.Imports.SeedCluster))
}

// Complete makes sure, with no request, that there is a way to each cluster that is needed.
func (s Sources) Complete() error {
	_, gardenErr := s.config(object.Garden)
	_, seedErr := s.config(object.Seed)
	return errors.Join(gardenErr, seedErr)
}

// Directly reaches, at once, the clusters whose kubeconfig is at hand.
func Directly(ctx context.Context, sources Sources) (clusters cluster.Pair, gardenErr, seedErr error) {
	var both sync.WaitGroup
	both.Go(func() {
		var config *rest.Config
		if config, seedErr = sources.config(object.Seed); config != nil {
			clusters.Seed, seedErr = cluster.Connect(ctx, object.Seed, config, known.Kinds)
		}
	})
	garden, gardenErr := Garden(ctx, sources)
	both.Wait()
	clusters.Garden = garden
	return clusters, gardenErr, seedErr
}

// Garden reaches the garden. The seeds of a fleet share one connection.
func Garden(ctx context.Context, sources Sources) (*cluster.Cluster, error) {
	config, err := sources.config(object.Garden)
	if err != nil {
		return nil, err
	}
	progress.From(ctx).Hide(config.BearerToken, config.Password, string(config.KeyData))
	return once.Do(once.From(ctx), sources.gardenKey(), func() (*cluster.Cluster, error) {
		return cluster.Connect(ctx, object.Garden, config, known.Kinds)
	})
}

// ThroughGarden reaches the seed cluster that only the garden knows, if there is one. The Shoot may be nil.
func ThroughGarden(ctx context.Context, clusters cluster.Pair, in *imports.Imports, shoot *gardencorev1beta1.Shoot) (*cluster.Cluster, error) {
	switch {
	case clusters.Seed != nil || in.RegisterOnly:
		return clusters.Seed, nil
	case shoot != nil:
		return toShoot(ctx, clusters, shoot)
	case in.SeedKubeconfigSecret != nil:
		return bySecret(ctx, clusters, in.SeedKubeconfigSecret)
	default:
		return nil, nil
	}
}
