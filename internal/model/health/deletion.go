package health

import (
	"fmt"
	"slices"
	"strings"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

// NeedsGardenlet reports whether only a running gardenlet can finish the Seed's deletion.
func NeedsGardenlet(seed *gardencorev1beta1.Seed) bool {
	return seed != nil && slices.Contains(seed.Finalizers, gardencorev1beta1.GardenerName)
}

// HeldBy says what keeps a deleted object of any kind from going.
func HeldBy(live *object.Object) []string {
	var reasons []string
	if finalizers := live.GetFinalizers(); len(finalizers) > 0 {
		reasons = append(reasons, "it has the finalizers "+strings.Join(finalizers, ", "))
	}
	operation := func(field string) string { return live.Text("status", "lastOperation", field) }
	if operation("type") == string(gardencorev1beta1.LastOperationTypeDelete) {
		reasons = append(reasons, fmt.Sprintf("its last operation is Delete %s: %s", operation("state"), operation("description")))
	}
	conditions, _ := live.Field("status", "conditions").([]any)
	for _, condition := range conditions {
		text := object.Fragment(live.Side, condition, "condition").Text
		// A Namespace lists what remains in it, and a ManagedResource what it could not delete yet.
		remains := strings.HasPrefix(text("condition", "type"), "Namespace") && text("condition", "status") == "True"
		if remains || strings.HasPrefix(text("condition", "reason"), "Deletion") {
			reasons = append(reasons, text("condition", "message"))
		}
	}
	if len(reasons) == 0 {
		return []string{"it is terminating"}
	}
	return slices.Compact(reasons)
}

// HowToRelease says that another's finalizers keep a deleted object, and what to do about it.
func HowToRelease(live *object.Object) string {
	ref, namespace := live.Ref(), ""
	if ref.Namespace != "" {
		namespace = " --namespace " + ref.Namespace
	}
	return fmt.Sprintf("%s is deleted, but stays until its finalizers %s are removed. If nothing uses it any longer, "+
		`release it in the %s cluster with: kubectl%s patch %s %s --type merge --patch '{"metadata":{"finalizers":null}}'`,
		ref, strings.Join(live.GetFinalizers(), ", "), ref.Side, namespace, strings.ToLower(ref.Kind), ref.Name)
}
