package gardenlet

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
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/preflight"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/input"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/target"
)

// kubeconfig is the way to one cluster. It is nil for a seed cluster that the garden has to lead to, or that is not needed.
func (j *Job) kubeconfig(side object.Side) (*rest.Config, error) {
	in := j.imports()
	switch {
	case side == object.Garden && j.options.Garden != nil:
		return j.options.Garden, nil
	case side == object.Garden:
		return j.fromTarget(side, in.GardenCluster)
	case in.RegisterOnly:
		return nil, nil
	case j.options.Seed != nil || in.Shoot != nil || in.SeedKubeconfigSecret != nil:
		return j.options.Seed, nil
	default:
		return j.fromTarget(side, in.SeedCluster)
	}
}

func (j *Job) fromTarget(side object.Side, t *lsv1alpha1.Target) (*rest.Config, error) {
	if t == nil {
		return nil, failure.Invalid.New("%sCluster: there is no kubeconfig for the %[1]s cluster", side).
			WithRemedy("Name both clusters in the imports, or with --garden-kubeconfig and --seed-kubeconfig. $KUBECONFIG is never used.")
	}
	config, err := kubeconfig.FromTarget(t, j.resolved)
	if err != nil {
		return nil, fmt.Errorf("%sCluster: %w", side, err)
	}
	return config, nil
}

// connect reaches both clusters, and completes the input from a Shoot. A faulty kubeconfig stops it before any request.
func (r *run) connect(ctx context.Context) error {
	_, gardenErr := r.kubeconfig(object.Garden)
	_, seedErr := r.kubeconfig(object.Seed)
	if err := errors.Join(gardenErr, seedErr); err != nil {
		return err
	}
	if err := errors.Join(r.connectDirectly(ctx)); err != nil {
		return err
	}
	return r.connectThroughGarden(ctx)
}

// connectDirectly reaches, at once, the clusters whose kubeconfig is at hand.
func (r *run) connectDirectly(ctx context.Context) (gardenErr, seedErr error) {
	reach := func(side object.Side) (*cluster.Cluster, error) {
		config, err := r.kubeconfig(side)
		if config == nil {
			return nil, err
		}
		return cluster.Connect(ctx, side, config)
	}
	var both sync.WaitGroup
	both.Go(func() { r.clusters.Seed, seedErr = reach(object.Seed) })
	r.clusters.Garden, gardenErr = reach(object.Garden)
	both.Wait()
	return gardenErr, seedErr
}

func (r *run) connectThroughGarden(ctx context.Context) (err error) {
	in := r.imports()
	r.desired.Config = r.config
	if in.Shoot != nil {
		if err := r.completeFromShoot(ctx, in); err != nil {
			return err
		}
	}
	switch {
	case r.clusters.Seed != nil || in.RegisterOnly:
	case r.shoot != nil:
		r.clusters.Seed, err = target.ConnectToShoot(ctx, r.clusters, r.shoot)
	case in.SeedKubeconfigSecret != nil:
		r.clusters.Seed, err = target.ConnectBySecret(ctx, r.clusters, in.SeedKubeconfigSecret)
	}
	return err
}

func (r *run) completeFromShoot(ctx context.Context, in *imports.Imports) (err error) {
	ref := object.Garden.Ref(object.ShootKind, in.Shoot.Namespace, in.Shoot.Name)
	if r.shoot, err = cluster.Read[gardencorev1beta1.Shoot](ctx, r.clusters, ref); err != nil {
		return err
	}
	if r.shoot == nil && r.purpose == snapshot.Delete {
		r.log.Warnf("%s is gone, so only what the garden holds can be removed", ref)
		return nil
	}
	if r.shoot == nil {
		return failure.Invalid.New("shoot: the garden has no %s", ref).
			WithRemedy("Create the Shoot first, or correct its namespace and name.")
	}
	if err := preflight.RunOnShoot(r.purpose, r.shoot, r.waived).Err(); err != nil || r.purpose != snapshot.Reconcile {
		return err
	}

	if reason := target.Unreconciled(r.shoot); reason != "" && r.preview {
		r.log.Warnf("A reconcile would first wait for %s: %s", ref, reason)
	} else if reason != "" {
		if r.shoot, err = target.AwaitReconciled(ctx, r.clusters, r.shoot); err != nil {
			return err
		}
	}
	completed, warnings, err := input.Complete(in, r.config.Image, r.shoot)
	r.desired.Config = completed
	r.log.Warn(warnings...)
	return err
}
