package sandbox

import (
	"context"
	_ "embed"
	"fmt"
	"net/http"
	"os"
	"sync"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"github.com/gardener/gardener/pkg/utils/kubernetes/health"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/extension"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/process"
)

//go:embed manifests/resource-manager.yaml
var resourceManagerConfig []byte

// RunResourceManager has the real gardener-resource-manager serve the class seed. As on a real seed, it starts only once a
// gardenlet has installed the CRDs. A real gardenlet deploys its own.
func (s *Seed) RunResourceManager() {
	if s.StandIn == nil {
		return
	}
	s.runWithCRDs("gardener-resource-manager", func(ctx context.Context) error {
		return s.runResourceManager(ctx, s.Cluster, func(config Document) {
			config.Set("controllers.resourceClass", v1beta1constants.SeedResourceManagerClass)
		})
	})
}

// RunExtension has a controller serve the Extensions of one type and the class seed, once a gardenlet has installed the CRDs.
func (s *Seed) RunExtension(extensionType string) *extension.Controller {
	controller := extension.New(extensionType)
	s.runWithCRDs("the extension controller "+extensionType, func(ctx context.Context) error {
		return controller.Run(ctx, s.Cluster.Admin.RESTConfig(), Scheme)
	})
	return controller
}

// HostShoot makes target a Shoot of this seed, whose gardenlet must be installed. It returns the Shoot's control-plane
// namespace, in which the real gardener-resource-manager delivers ManagedResources of no class. The Cluster object claims the
// given Kubernetes version, such as 1.34.3.
func (s *Seed) HostShoot(ctx context.Context, target *Cluster, kubernetesVersion string) (namespace string, err error) {
	namespace = "shoot--garden--" + target.name
	shoot := s.shoot(target.name)
	shoot.Spec.Kubernetes.Version, shoot.Spec.SeedName, shoot.Status.TechnicalID = kubernetesVersion, &s.Name, namespace
	shoot.SetGroupVersionKind(gardencorev1beta1.SchemeGroupVersion.WithKind("Shoot"))
	profile, seed := &gardencorev1beta1.CloudProfile{}, &gardencorev1beta1.Seed{}
	for name, object := range map[string]client.Object{"local": profile, s.Name: seed} {
		if err := s.Garden.Get(ctx, client.ObjectKey{Name: name}, object); err != nil {
			return "", err
		}
	}
	profile.SetGroupVersionKind(gardencorev1beta1.SchemeGroupVersion.WithKind("CloudProfile"))
	seed.SetGroupVersionKind(gardencorev1beta1.SchemeGroupVersion.WithKind("Seed"))

	for _, object := range []client.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
			Name: namespace, Labels: map[string]string{v1beta1constants.GardenRole: v1beta1constants.GardenRoleShoot},
		}},
		&extensionsv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: namespace}, Spec: extensionsv1alpha1.ClusterSpec{
			CloudProfile: runtime.RawExtension{Object: profile},
			Seed:         &runtime.RawExtension{Object: seed},
			Shoot:        runtime.RawExtension{Object: shoot},
		}},
	} {
		if err := s.Cluster.Create(ctx, object); err != nil {
			return "", err
		}
	}
	s.runWithCRDs("the Shoot's gardener-resource-manager", func(ctx context.Context) error {
		return s.runResourceManager(ctx, target, func(config Document) {
			config.Set("sourceClientConnection.namespaces", []string{namespace})
		})
	})
	return namespace, nil
}

// runWithCRDs calls run in the background whenever the CRDs exist, until the lease ends. Release reports its failure.
func (s *Seed) runWithCRDs(what string, run func(context.Context) error) {
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, s.hasCRDs) == nil {
			if err := s.runUntilCRDsGo(ctx, run); err != nil {
				s.mu.Lock()
				defer s.mu.Unlock()
				s.failures = append(s.failures, fmt.Errorf("%s: %w", what, err))
				return
			}
		}
	})
	s.atRelease(func() {
		stop()
		running.Wait()
	})
}

var addonCRDs = []string{
	"managedresources.resources.gardener.cloud", "extensions.extensions.gardener.cloud", "clusters.extensions.gardener.cloud",
}

func (s *Seed) hasCRDs(ctx context.Context) (bool, error) {
	for _, name := range addonCRDs {
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if s.Cluster.Get(ctx, client.ObjectKey{Name: name}, crd) != nil || health.CheckCustomResourceDefinition(crd) != nil {
			return false, nil
		}
	}
	return true, nil
}

// runUntilCRDsGo ends a controller with the Seed, as the gardenlet does.
func (s *Seed) runUntilCRDsGo(ctx context.Context, run func(context.Context) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		crd := &metav1.PartialObjectMetadata{}
		crd.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
		if apierrors.IsNotFound(s.Cluster.Get(ctx, client.ObjectKey{Name: addonCRDs[0]}, crd)) {
			stop()
		}
	}, 500*time.Millisecond)
	if err := run(ctx); ctx.Err() == nil {
		return err
	}
	return nil
}

func (s *Seed) runResourceManager(ctx context.Context, target *Cluster, configure func(Document)) error {
	var config Document
	if err := yaml.Unmarshal(resourceManagerConfig, &config); err != nil {
		return err
	}
	for _, server := range []string{"webhooks", "metrics", "healthProbes"} {
		port, err := process.FreePort()
		if err != nil {
			return err
		}
		config.Set("server."+server+".port", port)
	}
	configure(config)

	dir, err := os.MkdirTemp(s.dir, "resource-manager-")
	if err != nil {
		return err
	}
	serving := s.Cluster.CA.Server()
	if err := writeFiles(dir, map[string][]byte{
		"config.yaml": []byte(config.YAML()), "tls.crt": serving.Cert, "tls.key": serving.Key,
		"source.kubeconfig": []byte(s.Cluster.Admin.Kubeconfig()), "target.kubeconfig": []byte(target.Admin.Kubeconfig()),
	}); err != nil {
		return err
	}
	server, err := s.landscape.Processes.Serve(dir, "gardener-resource-manager", "--config=config.yaml")
	if err != nil {
		return err
	}
	defer server.Stop()
	ready := answers(http.DefaultClient, fmt.Sprintf("http://127.0.0.1:%v/readyz", config.Get("server.healthProbes.port")))
	if err := server.Await(ctx, ready); err != nil {
		return err
	}
	return server.Wait(ctx)
}
