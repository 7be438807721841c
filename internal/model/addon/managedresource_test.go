package addon

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

func TestJudgingAManagedResource(t *testing.T) {
	const named = "its objects are not applied: default/x"
	report := func(generation int, applied, reason, healthy, progressing string) string {
		return fmt.Sprintf(`observedGeneration: %d, conditions: [
			{type: ResourcesApplied, status: %q, reason: %s, message: default/x},
			{type: ResourcesHealthy, status: %q, message: default/y},
			{type: ResourcesProgressing, status: %q, message: default/z}]`, generation, applied, reason, healthy, progressing)
	}
	for _, c := range []struct{ name, status, want string }{
		{"ready", report(2, "True", "ApplySucceeded", "True", "False"), ""},
		{"new", "", `no gardener-resource-manager has picked it up for class "seed"`},
		{"ready with the content before", report(1, "True", "ApplySucceeded", "True", "False"), "outdated"},
		{"the first attempt", report(1, "Progressing", "ApplyProgressing", "Unknown", "Unknown"), "outdated"},
		{"refused", report(1, "False", "ApplyFailed", "Unknown", "Unknown"), named},
		{"refused, and tried again", report(1, "Progressing", "ApplyFailed", "Unknown", "Unknown"), named},
		{"an old object cannot be deleted", report(1, "Progressing", "DeletionFailed", "Unknown", "Unknown"), named},
		{"an old object is held", report(1, "Progressing", "DeletionPending", "Unknown", "Unknown"), named},
		{"unhealthy", report(2, "True", "ApplySucceeded", "False", "False"), "default/y"},
		{"rolling out", report(2, "True", "ApplySucceeded", "True", "True"), "default/z"},
	} {
		t.Run(c.name, func(t *testing.T) {
			live := &object.Object{Unstructured: &unstructured.Unstructured{}, Side: object.Seed}
			text := fmt.Appendf(nil, `{apiVersion: resources.gardener.cloud/v1alpha1, kind: ManagedResource,
				metadata: {generation: 2}, spec: {class: seed}, status: {%s}}`, c.status)
			if err := yaml.Unmarshal(text, live.Unstructured); err != nil {
				t.Fatal(err)
			}
			if got := Judge(live).Missing; !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
