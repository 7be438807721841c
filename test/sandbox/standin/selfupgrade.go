package standin

import (
	"context"
	"strings"

	seedmanagementv1alpha1 "github.com/gardener/gardener/pkg/apis/seedmanagement/v1alpha1"
	"github.com/gardener/gardener/pkg/client/kubernetes"
	"github.com/gardener/gardener/pkg/controller/gardenletdeployer"
	gardenletcontroller "github.com/gardener/gardener/pkg/gardenlet/controller/gardenlet"
	"github.com/gardener/gardener/pkg/utils/oci"
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"
)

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
	return client.IgnoreNotFound(g.seed.Delete(ctx, configMap))
}

// followResource applies the Gardenlet resource at the start, and at each new generation. It ignores one whose chart is not on loopback.
func (c *seedController) followResource(ctx context.Context) {
	var applied metav1.ObjectMeta
	c.follow(ctx, &seedmanagementv1alpha1.GardenletList{}, metav1.ObjectNameField, func(event watch.Event) error {
		resource := event.Object.(*seedmanagementv1alpha1.Gardenlet)
		if event.Type == watch.Deleted || resource.UID == applied.UID && resource.Generation == applied.Generation ||
			!strings.HasPrefix(resource.Spec.Deployment.Helm.OCIRepository.GetURL(), "127.0.0.1:") {
			return nil
		}
		err := c.deploySelf(ctx, resource)
		if err == nil {
			applied = resource.ObjectMeta
		}
		return err
	}, client.InNamespace(c.container.Pod.Namespace))
}

// deploySelf is Gardener's own code.
func (g *gardenlet) deploySelf(ctx context.Context, resource *seedmanagementv1alpha1.Gardenlet) error {
	seed, err := kubernetes.NewWithConfig(kubernetes.WithRESTConfig(g.seedAccess), kubernetes.WithDisabledCachedClient(),
		kubernetes.WithClientOptions(client.Options{Scheme: kubernetes.SeedScheme}))
	if err != nil {
		return err
	}
	reconciler := &gardenletcontroller.Reconciler{
		GardenClient: g.garden, GardenRESTConfig: g.gardenAccess, SeedClientSet: seed, Config: *g.config,
		Recorder: &events.FakeRecorder{}, Clock: clock.RealClock{}, GardenNamespace: g.container.Pod.Namespace,
		HelmRegistry: oci.NewHelmRegistry(g.garden), ValuesHelper: gardenletdeployer.NewValuesHelper(g.config),
	}
	_, err = reconciler.Reconcile(logr.NewContext(ctx, logr.Discard()), reconcile.Request{NamespacedName: client.ObjectKeyFromObject(resource)})
	return err
}
