package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/gardener/gardener/pkg/utils/kubernetes/bootstraptoken"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/process"
)

const bootstrapSecret = "gardenlet-kubeconfig-bootstrap"

// GardenletChart returns the directory of the gardenlet's chart in the Gardener module.
func GardenletChart() (string, error) {
	source, err := process.GardenerSource()
	return filepath.Join(source, "charts", "gardener", "gardenlet"), err
}

// HelmValues returns the values with which the chart installs the gardenlet of Imports.
func (s *Seed) HelmValues() Document {
	secret := func(name string) Document {
		return Document{"namespace": v1beta1constants.GardenNamespace, "name": name}
	}
	return Document{}.
		Set("image", Document{"repository": ImageRepository, "tag": GardenerVersion}).
		Set("config.gardenClientConnection.bootstrapKubeconfig.secretRef", secret(bootstrapSecret)).
		Set("config.gardenClientConnection.kubeconfigSecret", secret("gardenlet-kubeconfig")).
		Set("config.seedConfig", s.SeedConfig())
}

// PrepareBootstrap does by hand what Helm cannot: it makes a bootstrap token in the garden, and its Secret in the cluster.
func (s *Seed) PrepareBootstrap(ctx context.Context) error {
	token, err := bootstraptoken.ComputeBootstrapToken(ctx, s.Garden, s.BootstrapTokenID(), "Made by hand.", 24*time.Hour)
	if err != nil {
		return err
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: v1beta1constants.GardenNamespace}}
	if err := s.Cluster.Create(ctx, namespace); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	access := Access{Server: s.GardenAccess.Server, CA: s.GardenAccess.CA, Token: bootstraptoken.FromSecretData(token.Data)}
	return s.Cluster.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: bootstrapSecret},
		StringData: map[string]string{"kubeconfig": access.Kubeconfig()},
	})
}

// Helm returns a command of the real Helm, for the namespace garden of the cluster behind ClusterAccess.
func (s *Seed) Helm(ctx context.Context, args ...string) (*exec.Cmd, error) {
	helm, err := process.Tool("helm")
	if err != nil {
		return nil, err
	}
	cmd := s.landscape.Processes.Command(ctx, helm, args...)
	cmd.Env = []string{"HOME=" + s.dir, "KUBECONFIG=" + filepath.Join(s.dir, "helm.kubeconfig"), "HELM_NAMESPACE=garden"}
	return cmd, writeFiles(s.dir, map[string][]byte{"helm.kubeconfig": []byte(s.ClusterAccess.Kubeconfig())})
}

// HelmUpgrade returns the command `helm upgrade --install --wait`. It does not wait for the Seed.
func (s *Seed) HelmUpgrade(ctx context.Context, values Document, flags ...string) (*exec.Cmd, error) {
	chart, err := GardenletChart()
	if err != nil {
		return nil, err
	}
	if err := writeFiles(s.dir, map[string][]byte{"values.yaml": []byte(values.YAML())}); err != nil {
		return nil, err
	}
	args := []string{"upgrade", "--install", "--wait", cmp.Or(s.HelmRelease, "gardenlet"), chart, "--values", filepath.Join(s.dir, "values.yaml")}
	return s.Helm(ctx, append(args, flags...)...)
}

// InstallWithHelm is PrepareBootstrap, HelmUpgrade and AwaitHealthy.
func (s *Seed) InstallWithHelm(ctx context.Context, values Document, flags ...string) error {
	if err := s.PrepareBootstrap(ctx); err != nil {
		return err
	}
	cmd, err := s.HelmUpgrade(ctx, values, flags...)
	if err != nil {
		return err
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("helm: %w: %s", err, output)
	}
	return s.AwaitHealthy(ctx)
}
