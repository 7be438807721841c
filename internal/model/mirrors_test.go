package model

import "testing"

func TestMirrors(t *testing.T) {
	mirrors := Mirrors{
		"a.io": "mirror.io/a", "a.io/team": "mirror.io/team", "a.io/team/tool": "tools.io/tool", "docker.io": "mirror.io/hub",
		"b.io": "b.io/copies", "*": "mirror.io/rest",
	}
	for reference, want := range map[string]string{
		"a.io/x:v1":                "mirror.io/a/x:v1",
		"a.io/team/x":              "mirror.io/team/x",
		"a.io/teams/x":             "mirror.io/a/teams/x",
		"a.io/team/tool:v1":        "tools.io/tool:v1",
		"a.io/team/tool@sha256:ab": "tools.io/tool@sha256:ab",
		"a.io:5000/x:v1":           "mirror.io/rest/a.io-5000/x:v1",
		"a.io.example.com/x":       "mirror.io/rest/a.io.example.com/x",
		"alpine:3":                 "mirror.io/hub/library/alpine:3",
		"me/x":                     "mirror.io/hub/me/x",
		"b.io/x":                   "b.io/copies/x",
	} {
		got, _ := mirrors.Apply(reference)
		if again, key := mirrors.Apply(got); got != want || again != got || key != "" || !mirrors.Covers(got) {
			t.Errorf("%s gives %s and then %s, want %s", reference, got, again, want)
		}
	}
	delete(mirrors, "*")
	if got, _ := mirrors.Apply("c.io/x"); got != "c.io/x" || mirrors.Covers(got) {
		t.Errorf("got %s for a registry with no mirror", got)
	}
}
