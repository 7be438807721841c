package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/diff"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
)

// handEdit is what an operator does with kubectl. Its value is new in each round.
type handEdit struct {
	name string
	make func(s *seed, value string)
}

func onTheSeed(change func(seed *gardencorev1beta1.Seed, value string)) func(*seed, string) {
	return func(s *seed, value string) {
		edit(s.t, s.Garden, s.Name, func(seed *gardencorev1beta1.Seed) { change(seed, value) })
	}
}

// handEdits start with the one that restarts the pods, since that undoes the edits of the Seed, and end with a cordon.
var handEdits = []handEdit{
	{"a variable", func(s *seed, value string) {
		edit(s.t, s.Cluster, "garden/gardenlet", func(d *appsv1.Deployment) {
			container := &d.Spec.Template.Spec.Containers[0]
			container.Env = append(container.Env, corev1.EnvVar{Name: "HAND_" + value, Value: value})
		})
		s.await("the new pods have replaced the old", func() bool {
			d := s.deployment()
			return d.Status.ObservedGeneration == d.Generation && d.Status.Replicas == d.Status.UpdatedReplicas &&
				slices.ContainsFunc(s.gardenletPods(), func(pod corev1.Pod) bool { return pod.Name == s.seedObject().Status.Gardener.Name })
		})
	}},
	{"the history limit", func(s *seed, _ string) {
		edit(s.t, s.Cluster, "garden/gardenlet", func(d *appsv1.Deployment) { *d.Spec.RevisionHistoryLimit += 3 })
	}},
	{"no PodDisruptionBudget", func(s *seed, _ string) {
		must(s.t, s.Cluster.Delete(s.t.Context(), get[policyv1.PodDisruptionBudget](s.t, s.Cluster, "garden/gardenlet")))
	}},
	{"a setting", onTheSeed(func(seed *gardencorev1beta1.Seed, _ string) {
		seed.Spec.Settings.ExcessCapacityReservation.Enabled = new(false)
	})},
	{"an annotation", onTheSeed(func(seed *gardencorev1beta1.Seed, value string) {
		metav1.SetMetaDataAnnotation(&seed.ObjectMeta, "ticket", value)
	})},
	{"a label that the imports may set", onTheSeed(func(seed *gardencorev1beta1.Seed, value string) {
		metav1.SetMetaDataLabel(&seed.ObjectMeta, "tier", value)
	})},
	{"a label", onTheSeed(func(seed *gardencorev1beta1.Seed, value string) {
		metav1.SetMetaDataLabel(&seed.ObjectMeta, "team", value)
	})},
	{"a taint", onTheSeed(func(seed *gardencorev1beta1.Seed, value string) {
		seed.Spec.Taints = append(seed.Spec.Taints, gardencorev1beta1.SeedTaint{Key: "incident-" + value})
	})},
	{"invisible", onTheSeed(func(seed *gardencorev1beta1.Seed, _ string) { seed.Spec.Settings.Scheduling.Visible = false })},
}

// importToggles are set where the imports lack them, and removed where they have them.
var importToggles = []struct {
	path  string
	value any
}{
	{seedSpecPath + ".taints", []sandbox.Document{{"key": "gitops"}}},
	{seedSpecPath + ".settings.scheduling", sandbox.Document{"visible": false}},
	{seedConfigPath + ".metadata.labels", sandbox.Document{"tier": "gold"}},
	{seedConfigPath + ".metadata.annotations", sandbox.Document{"owner": "platform"}},
	{"componentConfiguration.logLevel", "debug"},
	{"deploymentConfiguration.podLabels", sandbox.Document{"team": "platform"}},
	{"deploymentConfiguration.revisionHistoryLimit", 4},
	{"timeout", "20m"}, // It changes no object, so only the edits by hand count.
}

// The first round is always a cordon by hand that meets a taint in the imports.
func endAsPlanned(t *testing.T, s *seed) {
	s.install()
	random, rounds := rand.New(rand.NewPCG(randomSeed, 0)), 3
	if long() {
		rounds = 7
	}
	for round := 0; round < rounds && !t.Failed(); round++ {
		edits, toggle := handEdits[len(handEdits)-3:], importToggles[0]
		if round > 0 {
			edits = slices.DeleteFunc(slices.Clone(handEdits), func(handEdit) bool { return random.IntN(3) > 0 })
			toggle = importToggles[random.IntN(len(importToggles))]
		}
		for _, byHand := range edits {
			t.Logf("round %d, by hand: %s", round, byHand.name)
			byHand.make(s, fmt.Sprint("round", round))
		}
		t.Logf("round %d, in the imports: %s", round, toggle.path)
		if s.imports.Get(toggle.path) == nil {
			s.imports.Set(toggle.path, toggle.value)
		} else {
			s.imports.Delete(toggle.path)
		}
		s.wantToEndAsPlanned("--skip-check", "cordon")
	}
}

// wantToEndAsPlanned compares a plan with the differences that a reconcile then makes, so that neither has more than the other.
func (s *seed) wantToEndAsPlanned(flags ...string) {
	s.t.Helper()
	var plan struct {
		Empty         bool
		Restart       *struct{}
		Configuration []diff.Field
		Changes       []struct {
			Kind   string
			Fields []diff.Field
		}
	}
	before, pods := s.plannedParts(), s.runningContainers()
	planned := s.run("plan", append(flags, "-o", "json")...).wantExit(0)
	must(s.t, json.Unmarshal([]byte(planned.stdout), &plan))
	if run := s.reconcile(flags...).wantExit(0); plan.Empty {
		run.wantNoWrites()
	} else {
		wantCarriedOut(planned, run)
	}

	said := map[string][]diff.Field{"configuration": plan.Configuration}
	for _, change := range plan.Changes {
		said[change.Kind] = append(said[change.Kind], change.Fields...)
	}
	for part, after := range s.plannedParts() {
		happened := slices.DeleteFunc(diff.Fields(before[part], after), isBookkeeping)
		byPath := cmpopts.SortSlices(func(a, b diff.Field) bool { return a.Path < b.Path })
		if difference := cmp.Diff(slices.DeleteFunc(said[part], isBookkeeping), happened, byPath, cmpopts.EquateEmpty()); difference != "" {
			s.t.Errorf("the %s (-planned +happened):\n%s", part, difference)
		}
	}
	if restarted := !slices.Equal(pods, s.runningContainers()); restarted != (plan.Restart != nil) {
		s.t.Errorf("the plan announces a restart: %t; the pods have restarted: %t", plan.Restart != nil, restarted)
	}
	s.run("plan", "--exit-code").wantExit(0)
}

// plannedParts returns, as JSON data, what a plan describes field by field.
func (s *seed) plannedParts() map[string]any {
	s.t.Helper()
	describe := func(object client.Object, spec any) any {
		return sandbox.Document{}.Set("spec", spec).
			Set("metadata.labels", object.GetLabels()).Set("metadata.annotations", object.GetAnnotations())
	}
	seed, deployment := s.seedObject(), s.deployment()
	parts := sandbox.Document{"Seed": describe(seed, seed.Spec), "Deployment": describe(deployment, deployment.Spec)}.Clone()
	var configuration any
	must(s.t, yaml.Unmarshal([]byte(get[corev1.ConfigMap](s.t, s.Cluster, "garden/"+s.mountedConfigMap()).Data["config.yaml"]), &configuration))
	parts["configuration"] = configuration
	return parts
}

// isBookkeeping is true of the Deployment's revision and checksum, and of the fields that only name the configuration's ConfigMap.
func isBookkeeping(field diff.Field) bool {
	return slices.ContainsFunc([]string{"deployment.kubernetes.io/revision", "gardener.cloud/checksum", "reference.resources.gardener.cloud/", "volumes[gardenlet-config]"},
		func(part string) bool { return strings.Contains(field.Path, part) })
}
