package diff

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

func parse(t *testing.T, text string) (value map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func parseObject(t *testing.T, text string) *object.Object {
	t.Helper()
	return &object.Object{Unstructured: &unstructured.Unstructured{Object: parse(t, text)}}
}

type comparison struct {
	name, from, to string
	want           []Field
}

func TestFields(t *testing.T) {
	for _, test := range []comparison{
		{"equal", `{a: [1, {b: c}]}`, `{a: [1, {b: c}]}`, nil},
		{"in the order of keys", `{b: {c: info}, z: 1}`, `{b: {c: debug}, a: true}`, []Field{{"a", "", "true"}, {"b.c", "info", "debug"}, {"z", "1", ""}}},
		{"a new map, by its leaves", `{}`, `{a: {b: 1, c: {}}}`, []Field{{"a.b", "", "1"}, {"a.c", "", "{}"}}},
		{"a key that is no word", `{}`, `{a: {x.io/k: v}}`, []Field{{`a["x.io/k"]`, "", "v"}}},
		{"text that looks like something else", `{a: true, b: 1}`, `{a: "true", b: "1"}`, []Field{{"a", "true", `"true"`}, {"b", "1", `"1"`}}},
		{"awkward text", `{a: ""}`, `{a: "x -> z\n\e"}`, []Field{{"a", `""`, `"x -> z\n\u001b"`}}},
		{"a map becomes text", `{a: {b: c}}`, `{a: b}`, []Field{{"a", `{"b":"c"}`, "b"}}},
		{"a plain list", `{a: [1, 2]}`, `{a: [1]}`, []Field{{"a", "[1,2]", "[1]"}}},
		{"a list by name", `{a: [{name: p, v: 1}]}`, `{a: [{name: o}, {name: p, v: 2}]}`, []Field{{"a[o].name", "", "o"}, {"a[p].v", "1", "2"}}},
		{"only its order", `{a: [{name: o}, {name: p}]}`, `{a: [{name: p}, {name: o}]}`, []Field{{"a", "(one order)", "(another order)"}}},
		{"a name twice", `{a: [{name: p}]}`, `{a: [{name: p}, {name: p}]}`, []Field{{"a", `[{"name":"p"}]`, `[{"name":"p"},{"name":"p"}]`}}},
	} {
		if diff := cmp.Diff(test.want, Fields(parse(t, test.from), parse(t, test.to))); diff != "" {
			t.Errorf("%s: -want +got:\n%s", test.name, diff)
		}
	}
}

func TestObjects(t *testing.T) {
	const hidden = "(hidden)"
	for _, test := range []comparison{
		{
			"what the server maintains", `{metadata: {generation: 1}, status: {a: 1}}`,
			`{metadata: {generation: 2, annotations: {kubectl.kubernetes.io/last-applied-configuration: secret}}}`, nil,
		},
		{
			"a Secret", `{kind: Secret, data: {changed: YQ==, gone: YQ==, same: YQ==}}`, `{kind: Secret, data: {changed: Yg==, new: Yg==, same: YQ==}}`,
			[]Field{{"data.changed", hidden, hidden}, {"data.gone", hidden, ""}, {"data.new", "", hidden}},
		},
		{"a ConfigMap", `{kind: ConfigMap, data: {k: a}}`, `{kind: ConfigMap, data: {k: b}}`, []Field{{"data.k", "a", "b"}}},
		{
			"variables", `{env: [{name: API_TOKEN, value: a}, {name: MODE, value: a}]}`, `{env: [{name: API_TOKEN, value: b}, {name: MODE, value: b}]}`,
			[]Field{{"env[API_TOKEN].value", hidden, hidden}, {"env[MODE].value", "a", "b"}},
		},
		{
			"a variable in a list that is shown whole", `{}`, `{env: [{name: KEY, value: a}, {}]}`,
			[]Field{{"env", "", `[{"name":"KEY","value":"(hidden)"},{}]`}},
		},
		{"a URL's password", `{proxy: "http://u:a@h"}`, `{proxy: "http://u:b@h"}`, []Field{{"proxy", hidden, hidden}}},
		{"a URL's host", `{proxy: "http://u:a@h"}`, `{proxy: "http://u:a@i"}`, []Field{{"proxy", `"http://u:(hidden)@h"`, `"http://u:(hidden)@i"`}}},
	} {
		from, to := parseObject(t, test.from), parseObject(t, test.to)
		if diff := cmp.Diff(test.want, Objects(from, to)); diff != "" {
			t.Errorf("%s: -want +got:\n%s", test.name, diff)
		}
		if same := Same(from, to); same != (test.want == nil) {
			t.Errorf("%s: Same is %t", test.name, same)
		}
		if !cmp.Equal(to.Object, parse(t, test.to)) {
			t.Errorf("%s: the object was changed to %v", test.name, to.Object)
		}
	}
}

func TestContainsAndOverlay(t *testing.T) {
	for _, test := range []struct{ live, desired, overlaid string }{
		{`{a: 1, b: {c: 2, d: 3}}`, `{b: {c: 2}}`, ""},
		{`{}`, `{a: 0, b: false, c: "", d: {}, e: [], f: null}`, ""},
		{`{a: [{name: p, defaulted: 1}]}`, `{a: [{name: p}]}`, ""},
		{`{a: 1, b: 2}`, `{a: 0}`, `{a: 0, b: 2}`},
		{`{a: [1, 2]}`, `{a: [1]}`, `{a: [1]}`},
		{`{a: text}`, `{a: {b: 1}}`, `{a: {b: 1}}`},
		{`{a: [{name: p, defaulted: 1}]}`, `{a: [{name: o}, {name: p, v: 2}]}`, `{a: [{name: o}, {name: p, defaulted: 1, v: 2}]}`},
	} {
		name := fmt.Sprintf("%s on %s", test.desired, test.live)
		live, desired, want := parseObject(t, test.live), parseObject(t, test.desired), parse(t, test.live)
		if test.overlaid != "" {
			want = parse(t, test.overlaid)
		}
		if contains := Contains(live.Object, desired.Object); contains != (test.overlaid == "") {
			t.Errorf("%s: Contains is %t", name, contains)
		}
		if diff := cmp.Diff(want, Overlay(live, desired).Object); diff != "" {
			t.Errorf("%s: -want +got:\n%s", name, diff)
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
