package sandbox

import (
	"context"
	"fmt"
	"strings"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/standin"
)

// How long waits last. They are generous, since a busy machine must not fail a test.
const (
	// WaitLimit is that of Eventually.
	WaitLimit = 90 * time.Second
	// RealWaitLimit is for what a real gardenlet does.
	RealWaitLimit = 10 * time.Minute
)

// Eventually returns once check succeeds, or else its last error.
func Eventually(ctx context.Context, check func() error) error {
	return eventuallyWithin(ctx, WaitLimit, check)
}

// Eventually is the function of that name, with the time that the seed's gardenlet needs.
func (s *Seed) Eventually(ctx context.Context, check func() error) error {
	if s.StandIn != nil {
		return Eventually(ctx, check)
	}
	return eventuallyWithin(ctx, RealWaitLimit, check)
}

func eventuallyWithin(ctx context.Context, limit time.Duration, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting: %w", err)
		case <-time.After(pause):
		}
	}
}

// AwaitHealthy returns once the leading pod has reported the Seed as healthy.
func (s *Seed) AwaitHealthy(ctx context.Context) error {
	return s.Eventually(ctx, func() error {
		seed := &gardencorev1beta1.Seed{}
		if err := s.Garden.Get(ctx, client.ObjectKey{Name: s.Name}, seed); err != nil {
			return err
		}
		leader, err := s.Leader(ctx)
		if err != nil {
			return err
		}
		return standin.CheckSeed(seed, leader)
	})
}

// Leader returns the name of the gardenlet's pod that leads, if any.
func (s *Seed) Leader(ctx context.Context) (string, error) {
	if s.StandIn != nil {
		return s.StandIn.Stats().Leader, nil
	}
	lease := &coordinationv1.Lease{}
	err := s.Cluster.Get(ctx, client.ObjectKey{Namespace: v1beta1constants.GardenNamespace, Name: "gardenlet-leader-election"}, lease)
	pod, _, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_")
	return pod, client.IgnoreNotFound(err)
}
