package health

import (
	"errors"
	"fmt"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/watch"
)

// Setback remembers why the gardenlet's last attempt at the Seed failed. It retries at once, and until that attempt fails too,
// the Seed says only that it is Processing.
type Setback struct {
	description string
	retrying    bool
}

// Note takes in the Seed's last operation, which may be nil.
func (s *Setback) Note(operation *gardencorev1beta1.LastOperation) {
	switch {
	case operation == nil || operation.State == gardencorev1beta1.LastOperationStateSucceeded:
		*s = Setback{}
	case operation.State == gardencorev1beta1.LastOperationStateProcessing:
		s.retrying = s.description != ""
	default:
		*s = Setback{description: operation.Description}
	}
}

// AddTo completes a timeout that has struck during a retry.
func (s *Setback) AddTo(err error) error {
	if !s.retrying || !errors.Is(err, watch.ErrTimeout) {
		return err
	}
	return fmt.Errorf("%w\n- the attempt before failed: %s", err, s.description)
}
