package chart

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
)

func TestUnreadValues(t *testing.T) {
	values := must(decodeYAML(`{first: {inner: 1, other: 2}, second-key: 3}`))
	for template, want := range map[string]string{
		``:                          "first second-key",
		`{{ .Values.first.inner }}`: "first.other second-key",
		`{{ if .Values.first }}{{ $.Values.first.inner }}{{ end }}`: "first.other second-key",
		`{{ if .Values.first }}{{ end }}`:                           "second-key",
		`{{ with .Values.first }}{{ .inner }}{{ end }}`:             "second-key",
		`{{ toYaml .Values.first }}{{ .Values.first.inner }}`:       "second-key",
		`{{ index .Values "second-key" }}`:                          "first",
		`{{ toYaml .Values }}`:                                      "",
		`{{ $all := .Values }}`:                                     "",
		`{{ tpl .Values.text . }}`:                                  "",
	} {
		source := must(Open(t.Context(), folder(t, map[string]string{"Chart.yaml": chartFile, "templates/a.yaml": template}), model.Registries{}))
		var paths []string
		for _, warning := range source.UnreadValues(field.NewPath("v"), values) {
			paths = append(paths, strings.TrimPrefix(strings.Fields(warning)[0], "v."))
		}
		if got := strings.Join(paths, " "); got != want {
			t.Errorf("%s: got %q, want %q", template, got, want)
		}
	}
}

func TestTheGardenletChartsReadWhatTheyDocument(t *testing.T) {
	forEachRelease(t, func(t *testing.T, source *Chart) {
		g := gardenlet(selfUpgrade)
		g.Imports.ChartValues["dnsConfig"] = tree{"searches": []any{"example.com"}}
		if warnings := source.UnreadSettings(g); len(warnings) > 0 {
			t.Errorf("got %q", warnings)
		}
	})
}
