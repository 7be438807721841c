package snapshot

import (
	"context"
	"maps"
	"slices"

	gardenletconfigv1alpha1 "github.com/gardener/gardener/pkg/apis/config/gardenlet/v1alpha1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/gardener/gardener/pkg/resourcemanager/controller/garbagecollector/references"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

const (
	// ConfigVolume holds the GardenletConfiguration.
	ConfigVolume = "gardenlet-config"
	configKey    = "config.yaml"
)

// Mounted names the chart's own ConfigMaps and Secrets that a Deployment mounts, by volume. They are named by their
// content, and the pods announce them to Gardener's garbage collector, which sets them apart from a user's volumes.
func Mounted(deployment *object.Object) map[string]object.Ref {
	typed, _ := object.As[appsv1.Deployment](deployment)
	if typed == nil {
		return nil
	}
	mounted := map[string]object.Ref{}
	for _, volume := range typed.Spec.Template.Spec.Volumes {
		var ref object.Ref
		var announcedAs string
		switch {
		case volume.ConfigMap != nil:
			ref, announcedAs = object.Seed.Ref(object.ConfigMapKind, typed.Namespace, volume.ConfigMap.Name), references.KindConfigMap
		case volume.Secret != nil:
			ref, announcedAs = object.Seed.Ref(object.SecretKind, typed.Namespace, volume.Secret.SecretName), references.KindSecret
		default:
			continue
		}
		if volume.Name == ConfigVolume || typed.Spec.Template.Annotations[references.AnnotationKey(announcedAs, ref.Name)] != "" {
			mounted[volume.Name] = ref
		}
	}
	return mounted
}

// MountedRefs names those of the live Deployment.
func (s *Snapshot) MountedRefs() []object.Ref {
	return slices.Collect(maps.Values(Mounted(s.Live(object.Deployment))))
}

// Inherited names what another installer's release may hold that ours does not render again. It is empty for a
// gardenlet of ours.
func (s *Snapshot) Inherited() []object.Ref {
	deployment := s.Live(object.Deployment)
	if deployment == nil || deployment.OwnedBy(s.SeedName) {
		return nil
	}
	budget := object.Seed.Ref(object.DisruptionBudgetKind, object.Deployment.Namespace, object.Deployment.Name)
	return append(s.MountedRefs(), budget)
}

// configurationIn is lenient, since any version of the gardenlet may have written the ConfigMap.
func configurationIn(configMap *object.Object) *gardenletconfigv1alpha1.GardenletConfiguration {
	configuration := &gardenletconfigv1alpha1.GardenletConfiguration{}
	if yaml.Unmarshal([]byte(configMap.Text("data", configKey)), configuration) != nil || configuration.SeedConfig == nil {
		return nil
	}
	gardenletconfigv1alpha1.SetObjectDefaults_GardenletConfiguration(configuration)
	return configuration
}

// MadeByGardenlet names the kubeconfig Secret and the election Lease that a gardenlet with this configuration makes.
func MadeByGardenlet(configuration *gardenletconfigv1alpha1.GardenletConfiguration) []object.Ref {
	if configuration == nil {
		return nil
	}
	var refs []object.Ref
	if election := configuration.LeaderElection; election != nil && election.ResourceName != "" {
		namespace := election.ResourceNamespace
		if namespace == "" {
			namespace = v1beta1constants.GardenNamespace
		}
		refs = append(refs, object.Seed.Ref(object.LeaseKind, namespace, election.ResourceName))
	}
	if secret := configuration.GardenClientConnection.KubeconfigSecret; secret != nil {
		refs = append(refs, object.Seed.Secret(*secret))
	}
	return refs
}

// RunningSeedName finds out which seed's gardenlet a cluster runs, for the commands that need no imports.
func RunningSeedName(ctx context.Context, clusters cluster.Pair) (string, error) {
	deployment, err := clusters.Get(ctx, object.Deployment)
	if err != nil {
		return "", err
	}
	if deployment == nil {
		return "", failure.Unhealthy.New("the seed cluster has no %s", object.Deployment).
			WithRemedy("Check that the kubeconfig is the seed cluster's. To install a gardenlet, run reconcile.")
	}
	if ref, mounted := Mounted(deployment)[ConfigVolume]; mounted {
		configMap, err := clusters.Get(ctx, ref)
		if err != nil {
			return "", err
		}
		if running := configurationIn(configMap); running != nil {
			return running.SeedConfig.Name, nil
		}
	}
	if name := deployment.GetLabels()[object.OwnerLabel]; name != "" {
		return name, nil
	}
	return "", failure.Unhealthy.New("%s mounts no configuration that names a seed", object.Deployment).
		WithRemedy("Deploy the gardenlet again, with reconcile or with the tool that deployed it.")
}
