package standin

import (
	"context"
	"maps"
	"strings"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	seedmanagementv1alpha1 "github.com/gardener/gardener/pkg/apis/seedmanagement/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// chartImage is what the chart deploys unless it is told otherwise.
const chartImage = "europe-docker.pkg.dev/gardener-project/releases/gardener/gardenlet:latest"

// handOverForSelfUpgrades creates the Gardenlet resource that the chart has left in a ConfigMap, if it has.
func (g *gardenlet) handOverForSelfUpgrades(ctx context.Context) error {
	configMap := &corev1.ConfigMap{}
	err := g.seed.Get(ctx, client.ObjectKey{Namespace: g.container.Pod.Namespace, Name: "gardenlet-selfupgrade-config"}, configMap)
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	resource := &seedmanagementv1alpha1.Gardenlet{}
	if err := yaml.Unmarshal([]byte(configMap.Data["gardenlet.yaml"]), resource); err != nil {
		return err
	}
	if err := g.garden.Create(ctx, resource); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	if err := g.seed.Delete(ctx, configMap); err != nil {
		return client.IgnoreNotFound(err)
	}
	return g.deploySelf(ctx, resource)
}

// deploySelf pulls no chart. It makes the two changes to the pods that a deployer notices when the real gardenlet applies one:
// the image is the resource's, and the deployer's own labels go.
func (g *gardenlet) deploySelf(ctx context.Context, resource *seedmanagementv1alpha1.Gardenlet) error {
	deployment := &appsv1.Deployment{}
	key := client.ObjectKey{Namespace: g.container.Pod.Namespace, Name: v1beta1constants.DeploymentNameGardenlet}
	if err := g.seed.Get(ctx, key, deployment); err != nil {
		return err
	}
	patch, template := client.MergeFrom(deployment.DeepCopy()), &deployment.Spec.Template
	template.Spec.Containers[0].Image = chartImage
	if image := resource.Spec.Deployment.Image; image != nil && image.Ref != nil {
		template.Spec.Containers[0].Image = *image.Ref
	}
	maps.DeleteFunc(template.Labels, func(key, _ string) bool { return strings.Contains(key, ".landscaper.") })
	return g.seed.Patch(ctx, deployment, patch)
}
