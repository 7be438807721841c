package health

import (
	"fmt"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
)

// Unreconciled says why a Shoot is not reconciled, or nothing if it is.
func Unreconciled(shoot *gardencorev1beta1.Shoot) string {
	switch operation := shoot.Status.LastOperation; {
	case operation == nil || shoot.Status.ObservedGeneration < shoot.Generation:
		return fmt.Sprintf("no gardenlet has begun on its generation %d", shoot.Generation)
	case operation.State == gardencorev1beta1.LastOperationStateProcessing && len(shoot.Status.LastErrors) > 0:
		// During a retry the description tells only of progress.
		return fmt.Sprintf("lastOperation is %s %s, after the error: %s",
			operation.Type, operation.State, shoot.Status.LastErrors[0].Description)
	case operation.State != gardencorev1beta1.LastOperationStateSucceeded:
		return fmt.Sprintf("lastOperation is %s %s: %s", operation.Type, operation.State, operation.Description)
	}
	return ""
}
