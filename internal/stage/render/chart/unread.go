package chart

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/decode"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
)

// UnreadValues returns a warning for each value that no template of the chart reads. Path is the values' place in the
// imports. A chart that reads its values in a way that cannot be followed, such as with tpl, gets no warning.
func (c *Chart) UnreadValues(path *field.Path, values map[string]any) []string {
	if len(values) == 0 {
		return nil
	}
	root := &valueReads{}
	root.collect(c.content)
	return root.unread(path, values)
}

// valueReads is what templates read of one value: all of it, or some of its keys.
type valueReads struct {
	whole bool
	keys  map[string]*valueReads
}

var (
	// valueRead matches .Values with the keys that follow it, and the "if" around it where that is all that it serves.
	valueRead = regexp.MustCompile(`(\bif +\$?)?\.Values\b((?:\.\w+)*)( *-?\}\})?`)
	// keyRead matches a key that is given as text.
	keyRead    = regexp.MustCompile(`\b(?:hasKey|index|get) +\$?\.Values +"([^"]+)"`)
	hiddenRead = regexp.MustCompile(`\btpl\b|"Values"|\bto(Yaml|Json) +\$ `)
)

func (r *valueReads) collect(content *helmchart.Chart) {
	for _, template := range content.Templates {
		text := string(template.Data)
		r.whole = r.whole || hiddenRead.MatchString(text)
		for _, match := range keyRead.FindAllStringSubmatch(text, -1) {
			r.at(match[1]).whole = true
		}
		for _, match := range valueRead.FindAllStringSubmatch(keyRead.ReplaceAllString(text, ""), -1) {
			read := r.at(strings.Split(match[2], ".")[1:]...)
			read.whole = read.whole || match[1] == "" || match[3] == ""
		}
	}
	for _, dependency := range content.Metadata.Dependencies {
		r.at(dependency.Alias).whole, r.at("tags").whole = true, true
		for condition := range strings.SplitSeq(dependency.Condition, ",") {
			r.at(strings.Split(strings.TrimSpace(condition), ".")...).whole = true
		}
	}
	for _, dependency := range content.Dependencies() {
		r.at(dependency.Name()).whole, r.at("global").whole = true, true
		r.collect(dependency) // Its named templates may be given the parent's values.
	}
}

func (r *valueReads) at(keys ...string) *valueReads {
	for _, key := range keys {
		if r.keys == nil {
			r.keys = map[string]*valueReads{}
		}
		if r.keys[key] == nil {
			r.keys[key] = &valueReads{}
		}
		r = r.keys[key]
	}
	return r
}

func (r *valueReads) unread(path *field.Path, values map[string]any) (warnings []string) {
	if r.whole {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		read, path := r.keys[key], path.Child(decode.Printable(key))
		if read == nil {
			warning := fmt.Sprintf("%s has no effect: the chart never reads it", path)
			if match := decode.Closest(key, slices.Sorted(maps.Keys(r.keys))); match != "" {
				warning += "; did you mean " + match + "?"
			}
			warnings = append(warnings, warning)
		} else if len(read.keys) > 0 {
			warnings = append(warnings, read.unread(path, decode.MapAt(values, key))...)
		}
	}
	return warnings
}

// UnreadSettings is UnreadValues for the gardenlet's chart, which also gets the fields of deploymentConfiguration and the
// overwrites. The chart of an older release may lack some of those.
func (c *Chart) UnreadSettings(g *model.Config) []string {
	fields, overwrites := tree{}, tree{}
	deployment, _ := toTree(g.Deployment) // Rendering reports this error.
	for key := range deployment {
		fields[key] = nil
	}
	for _, overwrite := range (&settings{imports: g.Imports}).overwrites() {
		overwrites[overwrite.value] = nil
	}
	return slices.Concat(c.UnreadValues(field.NewPath("chartValues"), g.Imports.ChartValues),
		c.UnreadValues(field.NewPath("deploymentConfiguration"), fields), c.UnreadValues(nil, overwrites))
}
