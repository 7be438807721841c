package object

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/diff"
)

func parseObject(t *testing.T, text string) *Object {
	t.Helper()
	parsed := &Object{Unstructured: &unstructured.Unstructured{}}
	if err := yaml.Unmarshal([]byte(text), &parsed.Object); err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestDiff(t *testing.T) {
	const hidden = "(hidden)"
	for _, test := range []struct {
		name, from, to string
		want           []diff.Field
	}{
		{
			"what the server maintains", `{metadata: {generation: 1}, status: {a: 1}}`,
			`{metadata: {generation: 2, annotations: {kubectl.kubernetes.io/last-applied-configuration: secret}}}`, nil,
		},
		{
			"a Secret", `{kind: Secret, data: {changed: YQ==, gone: YQ==, same: YQ==}}`, `{kind: Secret, data: {changed: Yg==, new: Yg==, same: YQ==}}`,
			[]diff.Field{{Path: "data.changed", From: hidden, To: hidden}, {Path: "data.gone", From: hidden}, {Path: "data.new", To: hidden}},
		},
		{"a ConfigMap", `{kind: ConfigMap, data: {k: a}}`, `{kind: ConfigMap, data: {k: b}}`, []diff.Field{{Path: "data.k", From: "a", To: "b"}}},
		{
			"variables", `{env: [{name: API_TOKEN, value: a}, {name: MODE, value: a}]}`, `{env: [{name: API_TOKEN, value: b}, {name: MODE, value: b}]}`,
			[]diff.Field{{Path: "env[API_TOKEN].value", From: hidden, To: hidden}, {Path: "env[MODE].value", From: "a", To: "b"}},
		},
		{
			"a variable in a list that is shown whole", `{}`, `{env: [{name: KEY, value: a}, {}]}`,
			[]diff.Field{{Path: "env", To: `[{"name":"KEY","value":"(hidden)"},{}]`}},
		},
		{"a URL's password", `{proxy: "http://u:a@h"}`, `{proxy: "http://u:b@h"}`, []diff.Field{{Path: "proxy", From: hidden, To: hidden}}},
		{"a URL's host", `{proxy: "http://u:a@h"}`, `{proxy: "http://u:a@i"}`, []diff.Field{{Path: "proxy", From: `"http://u:(hidden)@h"`, To: `"http://u:(hidden)@i"`}}},
	} {
		from, to := parseObject(t, test.from), parseObject(t, test.to)
		if diff := cmp.Diff(test.want, Diff(from, to)); diff != "" {
			t.Errorf("%s: -want +got:\n%s", test.name, diff)
		}
		if same := Same(from, to); same != (test.want == nil) {
			t.Errorf("%s: Same is %t", test.name, same)
		}
		if !cmp.Equal(to.Object, parseObject(t, test.to).Object) {
			t.Errorf("%s: the object was changed to %v", test.name, to.Object)
		}
	}
}

func TestOverlayIsACopy(t *testing.T) {
	live := parseObject(t, `{data: {kept: a, surplus: b}}`)
	unstructured.RemoveNestedField(Overlay(live, parseObject(t, `{data: {kept: a}}`)).Object, "data", "surplus")
	if live.Text("data", "surplus") != "b" {
		t.Errorf("a change to the overlay has changed the live object to %v", live.Object)
	}
}
