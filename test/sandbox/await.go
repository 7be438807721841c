package sandbox

import (
	"context"
	"fmt"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/standin"
)

// Patience is how long Eventually waits. It is generous, since a busy machine must not fail a test.
const Patience = 90 * time.Second

// Eventually returns once check succeeds, or else its last error.
func Eventually(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, Patience)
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
	return Eventually(ctx, func() error {
		seed := &gardencorev1beta1.Seed{}
		if err := s.Garden.Get(ctx, client.ObjectKey{Name: s.Name}, seed); err != nil {
			return err
		}
		return standin.CheckSeed(seed, s.StandIn.Stats().Leader)
	})
}
