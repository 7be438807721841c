package standin

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	v1beta1helper "github.com/gardener/gardener/pkg/api/core/v1beta1/helper"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/gardener/gardener/pkg/component/clusteridentity"
	gardenerutils "github.com/gardener/gardener/pkg/utils/gardener"
	gardenletutils "github.com/gardener/gardener/pkg/utils/gardener/gardenlet"
	kubernetesutils "github.com/gardener/gardener/pkg/utils/kubernetes"
	"github.com/gardener/gardener/pkg/utils/kubernetes/health"
	secretsutils "github.com/gardener/gardener/pkg/utils/secrets"
	secretsmanager "github.com/gardener/gardener/pkg/utils/secrets/manager"
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

const (
	managedResourceCRD = "managedresources.resources.gardener.cloud"
	autoscalerCRD      = "verticalpodautoscalers.autoscaling.k8s.io"
)

// crds are those of the gardenlet's CRDs that add-ons need: their names, and their files in Gardener's example/seed-crds.
var crds = map[string]string{
	managedResourceCRD:                     "10-crd-resources.gardener.cloud_managedresources.yaml",
	"extensions.extensions.gardener.cloud": "10-crd-extensions.gardener.cloud_extensions.yaml",
	"clusters.extensions.gardener.cloud":   "10-crd-extensions.gardener.cloud_clusters.yaml",
}

var identityKey = client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: v1beta1constants.ClusterIdentity}

// installSystem leaves the traces of a Seed's reconciliation that a deployer can meet. It installs no system component.
func (c *seedController) installSystem(ctx context.Context, seed *gardencorev1beta1.Seed) error {
	if !v1beta1helper.SeedSettingVerticalPodAutoscalerEnabled(seed.Spec.Settings) && !c.hasCRD(ctx, autoscalerCRD) {
		return errors.New(`VPA is required for seed cluster: no matches for kind "VerticalPodAutoscaler" in group "autoscaling.k8s.io"`)
	}
	isGarden, err := c.clusterIsGarden(ctx)
	if err != nil {
		return err
	}
	if err := gardenerutils.ReconcileGardenNamespace(ctx, c.seed, v1beta1constants.GardenNamespace, seed.Spec.Provider.Zones, !isGarden,
		func(namespace *corev1.Namespace) {
			metav1.SetMetaDataLabel(&namespace.ObjectMeta, v1beta1constants.LabelRole, v1beta1constants.GardenNamespace)
		}); err != nil {
		return err
	}
	if err := c.generateCAs(ctx); err != nil {
		return err
	}
	if provider := seed.Spec.DNS.Provider; provider != nil {
		if _, err := kubernetesutils.GetCredentialsByObjectReference(ctx, c.garden, *provider.CredentialsRef); err != nil {
			return err
		}
	}
	if err := c.installCRDs(ctx); err != nil {
		return err
	}
	if err := c.createLeftovers(ctx, isGarden); err != nil {
		return err
	}
	// The real gardenlet has gardener-resource-manager write this, so it takes more than the pod's own rights.
	return client.IgnoreAlreadyExists(c.standIn.cluster.Client.Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: identityKey.Namespace, Name: identityKey.Name},
		Immutable:  new(true),
		Data: map[string]string{
			v1beta1constants.ClusterIdentity:       *seed.Status.ClusterIdentity,
			v1beta1constants.ClusterIdentityOrigin: v1beta1constants.ClusterIdentityOriginSeed,
		},
	}))
}

// hasCRD asks the cluster, since the shared mapper may remember a kind from an earlier lease.
func (c *seedController) hasCRD(ctx context.Context, name string) bool {
	return !apierrors.IsNotFound(c.standIn.cluster.Client.Get(ctx, client.ObjectKey{Name: name}, &apiextensionsv1.CustomResourceDefinition{}))
}

// clusterIsGarden allows for the cluster's shared mapper, which may remember the kind Garden from an earlier lease.
func (c *seedController) clusterIsGarden(ctx context.Context) (bool, error) {
	isGarden, err := gardenletutils.ClusterIsGarden(ctx, c.seed)
	return isGarden, ignoreAbsent(err)
}

// removeSystem undoes what the real gardenlet undoes. The CA Secrets and the leftovers stay.
func (c *seedController) removeSystem(ctx context.Context, isGarden bool) error {
	ours, err := clusteridentity.IsClusterIdentityEmptyOrFromOrigin(ctx, c.seed, v1beta1constants.ClusterIdentityOriginSeed)
	if err != nil {
		return err
	}
	var objects []client.Object
	if ours {
		objects = append(objects, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: identityKey.Namespace, Name: identityKey.Name}})
	}
	for name := range crds {
		if !isGarden {
			objects = append(objects, &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: name}})
		}
	}
	admin := c.standIn.cluster.Client
	for _, object := range objects {
		if err := admin.Delete(ctx, object); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return eachSoon(ctx, objects, func(object client.Object) bool {
		return apierrors.IsNotFound(admin.Get(ctx, client.ObjectKeyFromObject(object), object))
	})
}

func (c *seedController) clusterIdentity(ctx context.Context) (string, error) {
	configMap := &corev1.ConfigMap{}
	if err := c.seed.Get(ctx, identityKey, configMap); !apierrors.IsNotFound(err) {
		return configMap.Data[v1beta1constants.ClusterIdentity], err
	}
	namespace := &corev1.Namespace{}
	err := c.seed.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, namespace)
	return string(namespace.UID), err
}

func (c *seedController) generateCAs(ctx context.Context) error {
	manager, err := secretsmanager.New(ctx, logr.Discard(), clock.RealClock{}, c.seed, v1beta1constants.SecretManagerIdentityGardenlet,
		secretsmanager.WithCASecretAutoRotation(), secretsmanager.WithNamespaces(v1beta1constants.GardenNamespace))
	if err != nil {
		return err
	}
	for name, commonName := range map[string]string{
		v1beta1constants.SecretNameCASeed:                 "kubernetes",
		v1beta1constants.SecretNameCAIstioBasicAuthServer: "istio-basic-auth-server",
	} {
		config := &secretsutils.CertificateSecretConfig{
			Name: name, CommonName: commonName, CertType: secretsutils.CACert, Validity: new(30 * 24 * time.Hour),
		}
		if _, err := manager.Generate(ctx, config, secretsmanager.Rotate(secretsmanager.KeepOld)); err != nil {
			return err
		}
	}
	return nil
}

func (c *seedController) installCRDs(ctx context.Context) error {
	var created []*apiextensionsv1.CustomResourceDefinition
	for name, file := range crds {
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if err := c.seed.Get(ctx, client.ObjectKey{Name: name}, crd); err == nil {
			continue
		} else if !apierrors.IsNotFound(err) {
			return err
		}
		manifest, err := os.ReadFile(filepath.Join(c.standIn.cluster.GardenerSource, "example", "seed-crds", file))
		if err != nil {
			return err
		}
		if err := yaml.Unmarshal(manifest, crd); err != nil {
			return err
		}
		if err := c.seed.Create(ctx, crd); err != nil {
			return err
		}
		created = append(created, crd)
	}
	return eachSoon(ctx, created, func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		return c.seed.Get(ctx, client.ObjectKeyFromObject(crd), crd) == nil && health.CheckCustomResourceDefinition(crd) == nil
	})
}

// eachSoon waits until done holds for each object, which takes the API server alone.
func eachSoon[T any](ctx context.Context, objects []T, done func(T) bool) error {
	for _, object := range objects {
		if err := wait.PollUntilContextTimeout(ctx, 25*time.Millisecond, 30*time.Second, true, func(context.Context) (bool, error) {
			return done(object), nil
		}); err != nil {
			return err
		}
	}
	return nil
}
