package inventory

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

var (
	backup     = object.Garden.Ref(object.SecretKind, "garden", "backup-eu-1")
	role       = object.Seed.Ref(object.ClusterRoleKind, "", "gardener.cloud:system:gardenlet")
	kubeconfig = object.Seed.Ref(object.SecretKind, "garden", "gardenlet-kubeconfig")

	example = Inventory{
		Seed: "eu-1", Garden: "landscape-live",
		Claims: Claims{
			Labels: []string{"tier"}, Annotations: []string{"owner"}, Taints: []string{"seed.gardener.cloud/protected"}, Invisible: true,
		},
	}.With(Unlabelled(kubeconfig)...).With(Labelled(role, kubeconfig, backup, role)...)
)

// stored is the ConfigMap of format 1, with pairs of old and new text replaced.
func stored(t *testing.T, replacements ...string) *object.Object {
	t.Helper()
	content, err := os.ReadFile("testdata/format-1.yaml")
	live := &object.Object{Unstructured: &unstructured.Unstructured{}, Side: object.Seed}
	if err == nil {
		err = yaml.Unmarshal([]byte(strings.NewReplacer(replacements...).Replace(string(content))), &live.Object)
	}
	if err != nil {
		t.Fatal(err)
	}
	return live
}

func TestFormat1Opens(t *testing.T) {
	for name, live := range map[string]*object.Object{
		"as stored":                       stored(t),
		"with a field of a later release": stored(t, `"seed": "eu-1",`, `"seed": "eu-1", "later": true,`),
	} {
		got, err := Parse(live)
		if diff := cmp.Diff(example, got); diff != "" || err != nil {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}

// Other bytes for the same inventory would make the first run of a new release write, with nothing to change.
func TestFormat1IsWhatWeWrite(t *testing.T) {
	if diff := cmp.Diff(stored(t).Object, example.Manifest().Object); diff != "" || !example.StoredAs(stored(t)) {
		t.Errorf("(-stored +written):\n%s", diff)
	}
}

func TestWhatCannotBeReadIsRefused(t *testing.T) {
	for want, live := range map[string]*object.Object{
		`has format "2"`: stored(t, `formatVersion: "1"`, `formatVersion: "2"`),
		"is damaged":     stored(t, `"objects": [`, `"objects": `),
	} {
		_, err := Parse(live)
		if err == nil || !strings.Contains(err.Error(), want) || failure.Of(err).Kind != failure.Refused || failure.Of(err).Remedy == "" {
			t.Errorf("got %v, want a refusal that says %q, with a remedy", err, want)
		}
	}
}

func TestOwns(t *testing.T) {
	live := func(ref object.Ref) *object.Object { return object.New(ref, "v1", &struct{}{}) }
	for name, c := range map[string]struct {
		live *object.Object
		want bool
	}{
		"labelled":               {live(role).Own("eu-1"), true},
		"its label is gone":      {live(role), false},
		"another seed's by now":  {live(backup).Own("eu-2"), false},
		"made by the gardenlet":  {live(kubeconfig), true},
		"in the other cluster":   {live(object.Garden.Ref(object.SecretKind, "garden", kubeconfig.Name)), false},
		"one that is not there ": {nil, false},
	} {
		if got := example.Owns(c.live); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestEmptyInventoryOwnsNothing(t *testing.T) {
	if foreign := object.New(role, "v1", &struct{}{}); (Inventory{}).Owns(foreign) {
		t.Errorf("an empty inventory owns %s, which has no label", foreign.Ref())
	}
}
