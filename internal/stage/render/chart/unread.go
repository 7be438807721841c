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
	return c.reads().unread(path, values)
}

// valueReads is what templates read of one value: all of it, or some of its keys.
type valueReads struct {
	whole bool
	keys  map[string]*valueReads
}

// Each pattern starts with fixed text, which makes the search many times as fast.
var (
	// valueRead matches .Values with the keys that follow it, or with one that is given as text, and the action's end if that is next.
	valueRead = regexp.MustCompile(`\.Values\b(?: +"([^"]+)"|((?:\.\w+)*)( *-?\}\})?)`)
	// hiddenReads may read any value.
	hiddenReads = []*regexp.Regexp{regexp.MustCompile(`tpl[ (]`), regexp.MustCompile(`"Values"`), regexp.MustCompile(`to(Yaml|Json) +\$ `)}
)

func (r *valueReads) collect(content *helmchart.Chart) *valueReads {
	for _, template := range content.Templates {
		text := string(template.Data)
		r.whole = r.whole || slices.ContainsFunc(hiddenReads, func(pattern *regexp.Regexp) bool { return pattern.MatchString(text) })
		for _, match := range valueRead.FindAllStringSubmatchIndex(text, -1) {
			before := strings.TrimRight(text[:match[0]], " $")
			follows := func(word string) bool { return strings.HasSuffix(before, word) }
			switch {
			case match[2] < 0:
				// A value that only serves an "if" is not read as a whole.
				read := r.at(strings.Split(text[match[4]:match[5]], ".")[1:]...)
				read.whole = read.whole || !follows("if") || match[6] < 0
			case follows("hasKey") || follows("index") || follows("get"):
				r.at(text[match[2]:match[3]]).whole = true
			default:
				r.whole = true
			}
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
	return r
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
