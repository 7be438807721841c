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
		judge             func(*object.Object) Verdict
		operation, status string
		want              Verdict
	}{
		{"new", Judge, "reconcile", "", Verdict{Missing: "no controller"}},
		{"asked again", Judge, "reconcile", answer(2, "Reconcile", "Succeeded", after), Verdict{Missing: "no controller"}},
		{"answered in the same second", Judge, "", answer(2, "Reconcile", "Succeeded", after), Verdict{}},
		{"an older success", Judge, "", answer(2, "Reconcile", "Succeeded", before), Verdict{Missing: "not finished this request"}},
		{"a success of another generation", Judge, "", answer(1, "Reconcile", "Succeeded", after), Verdict{Missing: "not finished"}},
		{"at work", Judge, "", answer(1, "Reconcile", "Processing", after), Verdict{Missing: "at work"}},
		{"an error", Judge, "", answer(2, "Reconcile", "Error", after), Verdict{Missing: "sealed", Failing: true}},
		{"an older error", Judge, "", answer(2, "Reconcile", "Error", before), Verdict{Missing: "not finished"}},
		{"an error of another generation", Judge, "", answer(1, "Reconcile", "Error", after), Verdict{Missing: "not finished"}},
		{"half restored", Judge, "wait-for-state", "", Verdict{Missing: "--restore again", Final: true}},
		{"half migrated", Judge, "", answer(2, "Migrate", "Succeeded", after), Verdict{Missing: "migrate again", Final: true}},
		{"migration unseen", JudgeMigration, "migrate", answer(2, "Reconcile", "Succeeded", after), Verdict{Missing: "no controller"}},
		{"migrated, and still held", JudgeMigration, "migrate", answer(2, "Migrate", "Succeeded", after), Verdict{Missing: "not finished"}},
		{"migrated", JudgeMigration, "", answer(2, "Migrate", "Succeeded", after), Verdict{}},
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
			if c.want.Missing != "" && strings.Contains(got.Missing, c.want.Missing) {
				got.Missing = c.want.Missing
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
		if got := UntilDistinct(live, answered.Add(since)); got != want {
			t.Errorf("%s after the answer: waits %s, want %s", since, got, want)
		}
	}
	if got := UntilDistinct(nil, answered); got != 0 {
		t.Errorf("a new Extension waits %s", got)
	}
}
