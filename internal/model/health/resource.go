package health

import (
	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	seedmanagementv1alpha1 "github.com/gardener/gardener/pkg/apis/seedmanagement/v1alpha1"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

// Undeployed says why the gardenlet has not applied its Gardenlet resource, which may be nil, or nothing if it has.
func Undeployed(live *object.Object) (missing string, failing bool) {
	resource, _ := object.As[seedmanagementv1alpha1.Gardenlet](live)
	if resource == nil {
		return "it does not exist", true
	}
	switch condition := v1beta1helper.GetCondition(resource.Status.Conditions, seedmanagementv1alpha1.GardenletReconciled); {
	case condition == nil || resource.Status.ObservedGeneration < resource.Generation:
		return "the gardenlet has not applied it yet", false
	case condition.Status != gardencorev1beta1.ConditionTrue:
		return "the gardenlet cannot apply it: " + condition.Message, true
	}
	return "", false
}
