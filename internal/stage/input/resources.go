package input

import (
	"maps"
	"slices"

	seedmanagementv1alpha1 "github.com/gardener/gardener/pkg/apis/seedmanagement/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"
)

// dropNullResources takes the requests and limits that are null out of the merged settings, and returns those requests.
// A null decodes to the zero Quantity, which a written 0 does not, and merging turns the one into the other.
func (c *completion) dropNullResources(merged *seedmanagementv1alpha1.GardenletDeployment) (requests []string) {
	if merged.Resources == nil {
		return nil
	}
	layers := []*seedmanagementv1alpha1.GardenletDeployment{c.in.DeploymentConfiguration}
	if c.in.Parent != nil {
		layers = slices.Insert(layers, 0, c.in.Parent.DeploymentConfiguration)
	}
	givenRequests, givenLimits := corev1.ResourceList{}, corev1.ResourceList{}
	for _, layer := range layers {
		if layer != nil {
			given := ptr.Deref(layer.Resources, corev1.ResourceRequirements{})
			maps.Copy(givenRequests, given.Requests)
			maps.Copy(givenLimits, given.Limits)
		}
	}
	isNull := func(quantity resource.Quantity) bool { return quantity.Format == "" && quantity.IsZero() }
	maps.DeleteFunc(merged.Resources.Limits, func(name corev1.ResourceName, _ resource.Quantity) bool { return isNull(givenLimits[name]) })
	for name, quantity := range givenRequests {
		if isNull(quantity) {
			delete(merged.Resources.Requests, name)
			requests = append(requests, string(name))
		}
	}
	return requests
}
