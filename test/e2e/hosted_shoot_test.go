package e2e

import (
	"testing"

	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	resourcesv1alpha1 "github.com/gardener/gardener/pkg/apis/resources/v1alpha1"
	corev1 "k8s.io/api/core/v1"
)

func TestAnAddonForAHostedShoot(t *testing.T) {
	t.Parallel()
	var namespace string
	scenario := scenarios(t, func(t *testing.T) *seed {
		s := newOnePodSeed(t)
		s.install()
		// What the Shoot receives does not matter here, so the seed cluster plays it too.
		var err error
		namespace, err = s.HostShoot(t.Context(), s.Cluster, "1.34.3")
		must(t, err)
		s.useResources(configMapsAddon("app", "a").Set("class", "").Set("namespace", namespace))
		s.install()
		return s
	})

	// Gardener deletes the ManagedResources with this label when it deletes or migrates the Shoot, and waits for ever for others.
	scenario("has Gardener's label", func(t *testing.T, s *seed) {
		if labels := get[resourcesv1alpha1.ManagedResource](t, s.Cluster, namespace+"/app").Labels; labels["origin"] != "gardener" {
			t.Errorf("the labels are %v", labels)
		}
		s.install().wantNoWrites()
	})

	scenario("is a warning once the Shoot is gone", func(t *testing.T, s *seed) {
		must(t, s.Cluster.Delete(t.Context(), get[resourcesv1alpha1.ManagedResource](t, s.Cluster, namespace+"/app")))
		must(t, s.Cluster.Delete(t.Context(), get[extensionsv1alpha1.Cluster](t, s.Cluster, namespace)))
		must(t, s.Cluster.Delete(t.Context(), get[corev1.Namespace](t, s.Cluster, namespace)))
		eventually(t, "the control plane is gone", func() bool { return find[corev1.Namespace](t, s.Cluster, namespace) == nil })

		s.imports.Set("componentConfiguration.logLevel", "debug")
		if r := s.install(); !r.warns(namespace) {
			t.Error("no warning names the control plane")
		}
		if level := mountedConfiguration(s).Get("logLevel"); level != "debug" {
			t.Errorf("the rest of the imports has not arrived: the logLevel is %s", level)
		}
		if find[corev1.Namespace](t, s.Cluster, namespace) != nil {
			t.Error("the job has made the namespace anew")
		}
		s.install().wantNoWrites()
		s.delete().wantExit(0)
	})
}
