package preflight

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/Masterminds/semver/v3"
	gardenletconfigv1alpha1 "github.com/gardener/gardener/pkg/apis/config/gardenlet/v1alpha1"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

var errDenied = apierrors.NewForbidden(corev1.Resource("things"), "", errors.New(`forbidden: User "x" cannot list resource "things"`))

// goodInput is an installed seed eu-1 that every check passes.
func goodInput(purpose snapshot.Purpose) *Input {
	seedConfig := &gardenletconfigv1alpha1.SeedConfig{}
	seedConfig.Name = "eu-1"
	seedConfig.Spec.Networks = gardencorev1beta1.SeedNetworks{Nodes: new("10.1.0.0/16"), Pods: "10.2.0.0/16", Services: "10.3.0.0/16"}
	s := &snapshot.Snapshot{Running: &gardenletconfigv1alpha1.GardenletConfiguration{SeedConfig: seedConfig.DeepCopy()}}
	s.Request = snapshot.Request{Purpose: purpose, SeedName: "eu-1", Config: &model.Config{
		Imports:       &imports.Imports{},
		Image:         model.Image{Version: semver.MustParse("v1.155.2")},
		Configuration: &gardenletconfigv1alpha1.GardenletConfiguration{SeedConfig: seedConfig},
	}}
	s.Now, s.Deployment, s.Seed = time.Now(), &appsv1.Deployment{}, &gardencorev1beta1.Seed{}
	s.Seed.Finalizers, s.Seed.Status.Gardener = []string{"gardener"}, &gardencorev1beta1.Gardener{Version: "v1.155.2"}
	s.GardenerInfo.Value = &corev1.ConfigMap{Data: map[string]string{"gardenerAPIServer": "version: v1.155.2"}}
	s.Networks.Nodes.Value, s.Networks.Pods.Value, s.Networks.Services.Value = &corev1.NodeList{}, &corev1.PodList{}, &corev1.ServiceList{}
	return &Input{Snapshot: s, KubernetesVersion: "v1.34.1", ChartVersion: semver.MustParse("v1.155.2")}
}

func outcomes(report Report) map[string]Outcome {
	byName := map[string]Outcome{}
	for _, result := range report {
		byName[result.Name] = result.Outcome
	}
	return byName
}

func TestWhichChecksApply(t *testing.T) {
	for name, c := range map[string]struct {
		purpose         snapshot.Purpose
		change          func(*Input)
		passed, skipped string
	}{
		"reconcile": {
			purpose: snapshot.Reconcile,
			passed:  "identity owner paused version-skew upgrade-path chart-version networks garden-ca admission credentials permissions",
		},
		"delete":      {purpose: snapshot.Delete, passed: "identity owner paused permissions in-use gardenlet-alive"},
		"rebootstrap": {purpose: snapshot.Tend, passed: "identity paused garden-ca permissions"},
		"with no seed cluster": {
			purpose: snapshot.Reconcile, change: func(in *Input) { in.KubernetesVersion = "" }, passed: "owner admission credentials permissions",
		},
		"a delete with no Gardener": {
			purpose: snapshot.Delete, change: func(in *Input) { in.PlainGarden = true },
			passed: "identity owner paused permissions", skipped: "in-use gardenlet-alive",
		},
	} {
		t.Run(name, func(t *testing.T) {
			in, want := goodInput(c.purpose), map[string]Outcome{}
			if c.change != nil {
				c.change(in)
			}
			for outcome, names := range map[Outcome]string{Passed: c.passed, Skipped: c.skipped} {
				for check := range strings.FieldsSeq(names) {
					want[check] = outcome
				}
			}
			report := Run(in, nil)
			if diff := cmp.Diff(want, outcomes(report)); diff != "" || report.Err() != nil {
				t.Errorf("error %v, and outcomes (-want +got):\n%s", report.Err(), diff)
			}
			if notices := report.Notices(); (len(notices) > 0) != (c.skipped != "") {
				t.Errorf("notices: %q", notices)
			}
		})
	}
}

func TestARefusalListsAllAndSaysHowToWaive(t *testing.T) {
	in := goodInput(snapshot.Delete)
	in.Deployment.Annotations = map[string]string{object.PausedAnnotation: "incident"}
	in.Users[0].Value = []object.Ref{object.Garden.Ref(object.ShootKind, "garden-a", "one")}

	got := failure.Of(Run(in, nil).Err())
	want := "refused by paused, in-use, and nothing was written:\n" +
		"- paused: Deployment/garden/gardenlet has the annotation " + object.PausedAnnotation + `="incident". ` +
		"When that is over, remove the annotation.\n" +
		"- in-use: Seed eu-1 is used by Shoot/garden-a/one. Move or delete the Shoots, and wait until their BackupEntries are gone."
	if diff := cmp.Diff(want, got.Error()); diff != "" || got.Kind != failure.Refused {
		t.Errorf("kind %d, and message (-want +got):\n%s", got.Kind, diff)
	}
	if !strings.HasSuffix(got.Remedy, "waive with --skip-check paused --skip-check in-use.") {
		t.Errorf("in-use cannot be waived in a file, and the remedy is: %s", got.Remedy)
	}
	if remedy := failure.Of(Run(in, []string{"in-use"}).Err()).Remedy; !strings.Contains(remedy, "skipChecks: [paused]") {
		t.Errorf("paused can be waived in a file, and the remedy is: %s", remedy)
	}
}

func TestValidateWaivers(t *testing.T) {
	for _, name := range Names() {
		if err := ValidateWaivers(nil, []string{name}); err != nil {
			t.Errorf("--skip-check %s: %v", name, err)
		}
		starred := slices.Contains([]string{"identity", "in-use", "gardenlet-alive"}, name)
		if err := ValidateWaivers([]string{name}, nil); (err != nil) != starred {
			t.Errorf("skipChecks: [%s]: %v", name, err)
		}
	}
	got := failure.Of(ValidateWaivers([]string{"owner", "all"}, []string{"Owner"}))
	if got.Kind != failure.Invalid || !strings.Contains(got.Error(), `skipChecks[1]: there is no check "all"`) ||
		!strings.Contains(got.Error(), `--skip-check: there is no check "Owner"`) {
		t.Errorf("kind %d: %v", got.Kind, got.Cause)
	}
}

func TestEveryCheckIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/checks.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range Names() {
		row := "| `" + name + "` |"
		if isFlagOnly(name) {
			row = "| `" + name + "` * |"
		}
		if !strings.Contains(string(page), row) {
			t.Errorf("docs/checks.md has no row %s", row)
		}
	}
}
