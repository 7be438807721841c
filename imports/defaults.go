package imports

import (
	"cmp"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	seedmanagementv1alpha1 "github.com/gardener/gardener/pkg/apis/seedmanagement/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// Landscaper's sidecar gives up on a job after some 16 minutes.
	defaultTimeout      = 15 * time.Minute
	defaultAddonTimeout = 3 * time.Minute
	// In garden, a broken add-on would count against the Seed's health, and the gardenlet would delete our Extensions.
	addonNamespace = "gardenlet-addons"
	seedClass      = v1beta1constants.SeedResourceManagerClass
)

// Default fills in what is unset. Afterwards no timeout and no class is nil. Calling it again changes nothing.
func (in *Imports) Default() {
	in.APIVersion = cmp.Or(in.APIVersion, APIVersion)
	in.Kind = cmp.Or(in.Kind, Kind)
	in.Bootstrap = cmp.Or(in.Bootstrap, seedmanagementv1alpha1.BootstrapToken)
	in.Timeout = cmp.Or(in.Timeout, &metav1.Duration{Duration: defaultTimeout})

	if secret := in.SeedKubeconfigSecret; secret != nil {
		secret.Namespace = cmp.Or(secret.Namespace, v1beta1constants.GardenNamespace)
		secret.Key = cmp.Or(secret.Key, "kubeconfig")
	}
	if shoot := in.Shoot; shoot != nil {
		shoot.Namespace = cmp.Or(shoot.Namespace, v1beta1constants.GardenNamespace)
	}
	for i := range in.ManagedResources {
		resource := &in.ManagedResources[i]
		resource.Namespace = cmp.Or(resource.Namespace, addonNamespace)
		resource.Class = cmp.Or(resource.Class, new(seedClass))
		resource.Timeout = cmp.Or(resource.Timeout, &metav1.Duration{Duration: defaultAddonTimeout})
	}
	for i := range in.Extensions {
		extension := &in.Extensions[i]
		extension.Name = cmp.Or(extension.Name, extension.Type)
		extension.Namespace = cmp.Or(extension.Namespace, addonNamespace)
		extension.Class = cmp.Or(extension.Class, seedClass)
		extension.Timeout = cmp.Or(extension.Timeout, &metav1.Duration{Duration: defaultAddonTimeout})
		extension.Lifecycle.Reconcile = cmp.Or(extension.Lifecycle.Reconcile, AfterGardenlet)
		extension.Lifecycle.Delete = cmp.Or(extension.Lifecycle.Delete, First)
		extension.Lifecycle.Migrate = cmp.Or(extension.Lifecycle.Migrate, First)
	}
}
