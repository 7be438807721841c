package addon

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

func TestJudgingAnExtension(t *testing.T) {
	const before, after = "2026-01-01T11:59:59Z", "2026-01-01T12:00:00Z"
	answer := func(generation int, operation, state, at string) string {
		status := fmt.Sprintf("observedGeneration: %d, lastOperation: {type: %s, state: %s, lastUpdateTime: %q}",
			generation, operation, state, at)
		if state == "Error" {
			status += fmt.Sprintf(", lastError: {description: sealed, lastUpdateTime: %q}", at)
		}
		return status
	}
	for _, c := range []struct {
		name              string
		judge             func(*object.Object) verdict
		operation, status string
		want              verdict
	}{
		{"new", judge, "reconcile", "", verdict{missing: "no controller"}},
		{"asked again", judge, "reconcile", answer(2, "Reconcile", "Succeeded", after), verdict{missing: "no controller"}},
		{"answered in the same second", judge, "", answer(2, "Reconcile", "Succeeded", after), verdict{}},
		{"an older success", judge, "", answer(2, "Reconcile", "Succeeded", before), verdict{missing: "not finished this request"}},
		{"a success of another generation", judge, "", answer(1, "Reconcile", "Succeeded", after), verdict{missing: "not finished"}},
		{"at work", judge, "", answer(1, "Reconcile", "Processing", after), verdict{missing: "at work"}},
		{"an error", judge, "", answer(2, "Reconcile", "Error", after), verdict{missing: "sealed", failing: true}},
		{"an older error", judge, "", answer(2, "Reconcile", "Error", before), verdict{missing: "not finished"}},
		{"an error of another generation", judge, "", answer(1, "Reconcile", "Error", after), verdict{missing: "not finished"}},
		{"half restored", judge, "wait-for-state", "", verdict{missing: "--restore again", hopeless: true}},
		{"half migrated", judge, "", answer(2, "Migrate", "Succeeded", after), verdict{missing: "migrate again", hopeless: true}},
		{"migration unseen", judgeMigration, "migrate", answer(2, "Reconcile", "Succeeded", after), verdict{missing: "no controller"}},
		{"migrated, and still held", judgeMigration, "migrate", answer(2, "Migrate", "Succeeded", after), verdict{missing: "not finished"}},
		{"migrated", judgeMigration, "", answer(2, "Migrate", "Succeeded", after), verdict{}},
	} {
		t.Run(c.name, func(t *testing.T) {
			live := &object.Object{Unstructured: &unstructured.Unstructured{}, Side: object.Seed}
			text := fmt.Appendf(nil, `{apiVersion: extensions.gardener.cloud/v1alpha1, kind: Extension, status: {%s},
				metadata: {generation: 2, annotations: {gardener.cloud/timestamp: "2026-01-01T12:00:00.9Z"}}}`, c.status)
			if err := yaml.Unmarshal(text, live.Unstructured); err != nil {
				t.Fatal(err)
			}
			if c.operation != "" {
				object.Annotate(live, "gardener.cloud/operation", c.operation)
			}
			got := c.judge(live)
			if c.want.missing != "" && strings.Contains(got.missing, c.want.missing) {
				got.missing = c.want.missing
			}
			if got != c.want {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
		})
	}
}

func TestARequestWaitsUntilItIsLaterThanTheLastAnswer(t *testing.T) {
	answered := time.Date(2030, 1, 1, 0, 0, 10, 0, time.UTC)
	live := &object.Object{Unstructured: &unstructured.Unstructured{Object: map[string]any{
		"status": map[string]any{"lastOperation": map[string]any{"lastUpdateTime": answered.Format(time.RFC3339)}},
	}}}
	for since, want := range map[time.Duration]time.Duration{
		300 * time.Millisecond: 700 * time.Millisecond, time.Second: 0, time.Hour: 0, -time.Hour: 3 * time.Second,
	} {
		if got := untilDistinct(live, answered.Add(since)); got != want {
			t.Errorf("%s after the answer: waits %s, want %s", since, got, want)
		}
	}
	if got := untilDistinct(nil, answered); got != 0 {
		t.Errorf("a new Extension waits %s", got)
	}
}
