package diff

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

func parse(t *testing.T, text string) (value map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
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
		{"a password", `{a: {password: old}}`, `{a: {password: new}}`, []Field{{"a.password", "(hidden)", "(hidden)"}}},
		{"a password that goes", `{a: "u:old@h"}`, `{}`, []Field{{"a", `"u:(hidden)@h"`, ""}}},
		{"a name twice", `{a: [{name: p}]}`, `{a: [{name: p}, {name: p}]}`, []Field{{"a", `[{"name":"p"}]`, `[{"name":"p"},{"name":"p"}]`}}},
	} {
		if diff := cmp.Diff(test.want, Fields(parse(t, test.from), parse(t, test.to))); diff != "" {
			t.Errorf("%s: -want +got:\n%s", test.name, diff)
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
		live, desired, want := parse(t, test.live), parse(t, test.desired), parse(t, test.live)
		if test.overlaid != "" {
			want = parse(t, test.overlaid)
		}
		if contains := Contains(live, desired); contains != (test.overlaid == "") {
			t.Errorf("%s: Contains is %t", name, contains)
		}
		if diff := cmp.Diff(want, Overlay(live, desired)); diff != "" {
			t.Errorf("%s: -want +got:\n%s", name, diff)
		}
	}
}
