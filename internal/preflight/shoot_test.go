package preflight

import (
	"strings"
	"testing"

	gardenletconfigv1alpha1 "github.com/gardener/gardener/pkg/apis/config/gardenlet/v1alpha1"
	"sigs.k8s.io/yaml"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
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
		purpose       snapshot.Purpose
		shoot, seed   string
		wantedRefusal string
	}{
		{"a plain one", snapshot.Reconcile, workers, ingress, ""},
		{"two ingress controllers", snapshot.Reconcile, nginx, ingress, "nginxIngress"},
		{"the Shoot's nginx alone", snapshot.Reconcile, nginx, "", ""},
		{"nginx turned off", snapshot.Reconcile, workers + ", addons: {nginxIngress: {enabled: false}}", ingress, ""},
		{"the Seed's VPA is on by default", snapshot.Reconcile, vpa, "", "verticalPodAutoscaler"},
		{"the Shoot's VPA alone", snapshot.Reconcile, vpa, "settings: {verticalPodAutoscaler: {enabled: false}}", ""},
		{"workerless", snapshot.Reconcile, "", "", "workerless"},
		{"hibernated", snapshot.Reconcile, workers + ", hibernation: {enabled: true}", "", "hibernated"},
		{"a clash does not stop a delete", snapshot.Delete, nginx, ingress, ""},
		{"hibernation does", snapshot.Delete, workers + ", hibernation: {enabled: true}", "", "hibernated"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var configuration gardenletconfigv1alpha1.GardenletConfiguration
			request := snapshot.Request{Purpose: c.purpose, Config: &model.Config{Configuration: &configuration}}
			in := &Input{Snapshot: &snapshot.Snapshot{Request: request}}
			if err := yaml.UnmarshalStrict([]byte("spec: {"+c.shoot+"}"), &in.Shoot); err != nil {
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
