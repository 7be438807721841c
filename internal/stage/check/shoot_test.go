package check

import (
	"strings"
	"testing"

	gardenletconfigv1alpha1 "github.com/gardener/gardener/pkg/apis/config/gardenlet/v1alpha1"
	"sigs.k8s.io/yaml"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
)

func TestWhichShootsCanBeSeeds(t *testing.T) {
	const (
		workers = "provider: {workers: [{name: a}]}"
		nginx   = workers + ", addons: {nginxIngress: {enabled: true}}"
		vpa     = workers + ", kubernetes: {verticalPodAutoscaler: {enabled: true}}"
		ingress = "ingress: {domain: example.com}"
	)
	for _, c := range []struct {
		name          string
		purpose       model.Purpose
		shoot, seed   string
		wantedRefusal string
	}{
		{"a plain one", model.ToReconcile, workers, ingress, ""},
		{"two ingress controllers", model.ToReconcile, nginx, ingress, "nginxIngress"},
		{"the Shoot's nginx alone", model.ToReconcile, nginx, "", ""},
		{"nginx turned off", model.ToReconcile, workers + ", addons: {nginxIngress: {enabled: false}}", ingress, ""},
		{"the Seed's VPA is on by default", model.ToReconcile, vpa, "", "verticalPodAutoscaler"},
		{"the Shoot's VPA alone", model.ToReconcile, vpa, "settings: {verticalPodAutoscaler: {enabled: false}}", ""},
		{"workerless", model.ToReconcile, "", "", "workerless"},
		{"hibernated", model.ToReconcile, workers + ", hibernation: {enabled: true}", "", "hibernated"},
		{"a clash does not stop a delete", model.ToDelete, nginx, ingress, ""},
		{"hibernation does", model.ToDelete, workers + ", hibernation: {enabled: true}", "", "hibernated"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var configuration gardenletconfigv1alpha1.GardenletConfiguration
			in := goodInput(c.purpose)
			in.Desired.Config.Configuration = &configuration
			if err := yaml.UnmarshalStrict([]byte("spec: {"+c.shoot+"}"), &in.Snapshot.Setting.Shoot); err != nil {
				t.Fatal(err)
			}
			if err := yaml.UnmarshalStrict([]byte("seedConfig: {spec: {"+c.seed+"}}"), &configuration); err != nil {
				t.Fatal(err)
			}
			var result Result
			shoot(in, &result)
			if got := strings.Join(result.Refusals, "\n"); (got == "") != (c.wantedRefusal == "") || !strings.Contains(got, c.wantedRefusal) {
				t.Errorf("the refusals are %q, want %q", got, c.wantedRefusal)
			}
		})
	}
}
