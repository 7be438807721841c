package registration

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/inventory"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

func TestMerge(t *testing.T) {
	seed := func(text string) *object.Object {
		decoded := &object.Object{Unstructured: &unstructured.Unstructured{}, Side: object.Garden}
		if err := yaml.Unmarshal([]byte("{"+text+"}"), &decoded.Object); err != nil {
			t.Fatal(err)
		}
		return decoded
	}
	const hidden = "settings: {scheduling: {visible: false}}"
	for name, c := range map[string]struct {
		live, wanted, want string
		claims, earlier    inventory.Claims
		cordon             []string
	}{
		"the spec is replaced": {live: "spec: {a: 1, b: 1}", wanted: "spec: {a: 2}", want: "spec: {a: 2}"},
		"others' labels stay": {
			live: "metadata: {labels: {ours: old, theirs: x}}, spec: {}", wanted: "metadata: {labels: {ours: new}}, spec: {}",
			want: "metadata: {labels: {ours: new, theirs: x}}, spec: {}",
		},
		"what was ours goes": {
			live: "metadata: {labels: {left: x, theirs: x}, annotations: {left: x, theirs: x}}, spec: {}", wanted: "spec: {}",
			earlier: inventory.Claims{Labels: []string{"left"}, Annotations: []string{"left"}},
			want:    "metadata: {labels: {theirs: x}, annotations: {theirs: x}}, spec: {}",
		},
		"a cordon is kept": {
			live: "spec: {taints: [{key: theirs}, {key: ours, value: edited}], " + hidden + "}", wanted: "spec: {taints: [{key: ours}]}",
			claims: inventory.Claims{Taints: []string{"ours"}},
			want:   "spec: {taints: [{key: ours}, {key: theirs}], " + hidden + "}",
			cordon: []string{`the taint "theirs"`, "settings.scheduling.visible: false"},
		},
		"a cordon that has left the imports is lifted": {
			live: "spec: {taints: [{key: ours}], " + hidden + "}", wanted: "spec: {}",
			earlier: inventory.Claims{Taints: []string{"ours"}, Invisible: true}, want: "spec: {}",
		},
	} {
		got, cordon := (&Plan{wanted: seed(c.wanted), Claims: c.claims, Earlier: c.earlier}).merge(seed(c.live))
		if diff := cmp.Diff([]any{seed(c.want).Object, c.cordon}, []any{got.Object, cordon}); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
