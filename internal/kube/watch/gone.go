package watch

import (
	"context"
	"fmt"
	"strings"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

// Leaving is the part of any object that may tell why it is not gone yet.
type Leaving struct {
	metav1.ObjectMeta `json:"metadata"`

	Status struct {
		Conditions    []gardencorev1beta1.Condition    `json:"conditions"`
		LastOperation *gardencorev1beta1.LastOperation `json:"lastOperation"`
	} `json:"status"`
}

// HeldBy says what keeps the object from going.
func (l *Leaving) HeldBy() []string {
	var reasons []string
	if len(l.Finalizers) > 0 {
		reasons = append(reasons, "it has the finalizers "+strings.Join(l.Finalizers, ", "))
	}
	if operation := l.Status.LastOperation; operation != nil && operation.Type == gardencorev1beta1.LastOperationTypeDelete {
		reasons = append(reasons, fmt.Sprintf("its last operation is Delete %s: %s", operation.State, operation.Description))
	}
	for _, condition := range l.Status.Conditions {
		// A Namespace lists what remains in it, and a ManagedResource what it could not delete yet.
		remains := strings.HasPrefix(string(condition.Type), "Namespace") && condition.Status == gardencorev1beta1.ConditionTrue
		if remains || strings.HasPrefix(condition.Reason, "Deletion") {
			reasons = append(reasons, condition.Message)
		}
	}
	if len(reasons) == 0 {
		return []string{"it is terminating"}
	}
	return reasons
}

// Gone waits until this object, and not a later one of its name, no longer exists.
func Gone(ctx context.Context, clusters cluster.Pair, deleted *object.Object) error {
	w := New(clusters)
	mirror := Add[Leaving](w, deleted.Ref())
	return w.Until(ctx, deleted.Ref().String()+" to be gone", func() ([]string, error) {
		if live := mirror.One(); live != nil && live.UID == deleted.GetUID() {
			return live.HeldBy(), nil
		}
		return nil, nil
	})
}
