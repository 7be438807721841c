package decode

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

type sample struct {
	metav1.TypeMeta `json:",inline"`

	Labels   map[string]string     `json:"labels"`
	Replicas *int32                `json:"replicas"`
	Enabled  bool                  `json:"enabled"`
	Ratio    float32               `json:"ratio"`
	Zones    []string              `json:"zones"`
	Data     []byte                `json:"data"`
	Timeout  *metav1.Duration      `json:"timeout"`
	Size     *resource.Quantity    `json:"size"`
	Object   *runtime.RawExtension `json:"object"`
	Values   map[string]any        `json:"values"`
	Spec     struct {
		Backup string `json:"backup"`
	} `json:"spec"`
}

func decodeSample(t *testing.T, text string) (*sample, Findings) {
	t.Helper()
	value, err := Parse(strings.NewReader(text), MaxSize)
	if err != nil {
		t.Fatal(err)
	}
	return As[sample](value, nil)
}

func TestFaultsAreNamedByPath(t *testing.T) {
	for text, want := range map[string]string{
		"[canary]":                       "must be a map, not a list",
		"labels: {a: 1.30}":              "labels[a]: must be text, but is read as a number: put it in quotes",
		"labels: {a: no}":                "labels[a]: must be text, but is read as a boolean: put it in quotes",
		`{"kind": 1}`:                    "kind: must be text, but is read as a number: put it in quotes",
		"kind: {a: canary}":              "kind: must be text, not a map",
		"zones: canary":                  "zones: must be a list, not text",
		"zones: [a, null]":               "zones[1]: must not be empty",
		"replicas: canary":               "replicas: must be a number, not text",
		"replicas: 1.5":                  "replicas: must be a whole number",
		"replicas: 3000000000":           "replicas: is out of range",
		"ratio: 1e300":                   "ratio: is out of range",
		"enabled: 'true'":                "enabled: must be true or false, not text",
		"data: canary!":                  "data: is not valid base64",
		"data: [1]":                      "data: is not valid base64",
		"timeout: 15":                    "timeout: must be a duration with its unit, such as 90s or 15m",
		"size: canary":                   "size: must be a quantity, such as 250m or 2Gi",
		"replicsa: 1":                    "replicsa: unknown field; did you mean replicas?",
		"Labels: {}":                     "Labels: unknown field; did you mean labels?",
		"backup: canary":                 "backup: unknown field; did you mean spec.backup?",
		"spec: {zones: []}":              "spec.zones: unknown field; is it indented too far?",
		"{kind: a, kinds: b}":            "kinds: unknown field",
		"disabled: true":                 "disabled: unknown field",
		"{backup: a, spec: {backup: b}}": "backup: unknown field",
		"{password:canary}":              "password...: unknown field",
	} {
		_, findings := decodeSample(t, text)
		if err := Invalid("sample", findings.Faults()); err == nil || err.Error() != "invalid sample:\n  "+want {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestWhatFitsIsDecoded(t *testing.T) {
	got, findings := decodeSample(t, `
kind: 5
labels: {version: "1.30"}
replicas: 1e1
enabled: yes
data: >
  aGVs
  bG8=
object: {mode: 0644}
values: {tag: 1.30, country: no, count: 2, ratio: 0.5}
`)
	want := &sample{
		Labels: map[string]string{"version": "1.30"}, Replicas: new(int32(10)), Enabled: true, Data: []byte("hello"),
		Object: &runtime.RawExtension{Raw: []byte(`{"mode":420}`)},
		Values: map[string]any{"tag": 1.3, "country": false, "count": int64(2), "ratio": 0.5},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if faults := findings.Faults(); len(faults) != 1 || faults[0].Field != "kind" {
		t.Errorf("got the faults %v, want only kind", faults)
	}
	if diff := cmp.Diff([]string{
		"values[country] is read as a boolean, not as written: put it in quotes if it is text",
		"values[tag] is read as a number, not as written: put it in quotes if it is text",
	}, findings.Warnings); diff != "" {
		t.Error(diff)
	}
}

func TestInvalidListsEachCauseOnceWithoutValues(t *testing.T) {
	a, b := field.NewPath("a"), field.NewPath("ab")
	faults := Followed(field.ErrorList{field.Invalid(a, "canary", "is wrong")}, field.ErrorList{
		field.Required(a.Index(0).Child("name"), ""),
		field.NotSupported(b, "canary", []string{"x"}),
		field.Duplicate(b, "canary"),
		field.Duplicate(b, "canary"),
	})
	want := "invalid sample:\n  a: is wrong\n  ab: duplicate value\n  ab: unsupported value: supported values: \"x\""
	if diff := cmp.Diff(want, Invalid("sample", faults).Error()); diff != "" {
		t.Error(diff)
	}
}
