package chart

import (
	"bytes"
	"regexp"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
)

// usage is how a chart's templates treat one value.
type usage struct {
	copied   bool // toYaml .Values.x
	encoded  bool // .Values.x | b64enc
	block    bool // .Values.x | indent, below a YAML "|"
	required bool // required "..." .Values.x
}

var valueReference = regexp.MustCompile(`\.Values\.([\w.]+)( \| b64enc| \| n?indent)?`)

// usages finds the values that the templates name, by dotted path. It is read from the chart, since any list would be
// stale after the next Gardener release. What it fails to recognise counts as interpolated, which is the careful side.
func usages(content *helmchart.Chart) map[string]usage {
	found := map[string]usage{}
	for _, template := range content.Templates {
		for _, match := range valueReference.FindAllSubmatchIndex(template.Data, -1) {
			before, path, after := template.Data[:match[0]], string(template.Data[match[2]:match[3]]), template.Data[match[3]:match[1]]
			use := found[path]
			use.copied = use.copied || bytes.HasSuffix(before, []byte("toYaml "))
			use.required = use.required || bytes.HasSuffix(before, []byte(` is required" `))
			use.encoded = use.encoded || bytes.HasSuffix(after, []byte("b64enc"))
			use.block = use.block || bytes.HasSuffix(after, []byte("indent"))
			found[path] = use
		}
	}
	return found
}
