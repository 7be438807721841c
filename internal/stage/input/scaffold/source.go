package scaffold

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/decode"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
)

// manifest is a Kubernetes object as it was parsed.
type manifest map[string]any

func (m manifest) at(keys ...string) map[string]any { return decode.MapAt(m, keys...) }

func (m manifest) text(keys ...string) string {
	text, _ := m.at(keys[:len(keys)-1]...)[keys[len(keys)-1]].(string)
	return text
}

func (m manifest) name() string { return m.text("metadata", "name") }

// candidate is one description of a seed in a file.
type candidate struct {
	kind    string
	convert func() ([]byte, []string, error)
}

// From converts Helm values, or the objects that deploy a gardenlet, in one or several documents or in a list.
// Where they describe several seeds, seedName chooses one.
func From(r io.Reader, seedName string) ([]byte, []string, error) {
	documents, err := decode.ParseAll(r, decode.MaxSize)
	if err != nil {
		return nil, nil, err
	}
	all, seeds := flatten(documents), map[string][]candidate{}
	for _, m := range all {
		if name, convert := candidateOf(m, all); convert != nil {
			seeds[name] = append(seeds[name], candidate{cmp.Or(m.text("kind"), "Helm values"), convert})
		}
	}
	if len(seeds) > 1 {
		delete(seeds, "") // These are the releases of other charts.
	}

	var names []string
	for _, name := range slices.Sorted(maps.Keys(seeds)) {
		names = append(names, decode.Printable(name))
	}
	switch {
	case len(seeds) == 0:
		return nil, nil, failure.Invalid.New("the file has no Helm values, HelmRelease, Gardenlet, ManagedSeed or Seed")
	case seedName == "" && len(seeds) == 1:
		seedName = slices.Collect(maps.Keys(seeds))[0]
	case seeds[seedName] == nil:
		return nil, nil, failure.Invalid.New("the file describes these seeds: %s", strings.Join(names, ", ")).
			WithRemedy("Choose one of them with --seed.")
	}

	// A Seed is only the result of what deploys its gardenlet, and tells less.
	found := seeds[seedName]
	if deployers := slices.DeleteFunc(slices.Clone(found), func(c candidate) bool { return c.kind == "Seed" }); len(deployers) > 0 {
		found = deployers
	}
	if len(found) > 1 {
		return nil, nil, failure.Invalid.New("the file describes the seed twice, as %s and as %s", found[0].kind, found[1].kind).
			WithRemedy("Keep the one that deploys the gardenlet today.")
	}
	return found[0].convert()
}

// flatten opens the lists that kubectl and the API server print.
func flatten(documents []any) (all []manifest) {
	for _, document := range documents {
		switch document := document.(type) {
		case []any:
			all = append(all, flatten(document)...)
		case map[string]any:
			itemKind, isList := strings.CutSuffix(manifest(document).text("kind"), "List")
			if !isList {
				all = append(all, document)
				continue
			}
			for _, item := range flatten([]any{document["items"]}) {
				item["kind"] = cmp.Or(item.text("kind"), itemKind)
				all = append(all, item)
			}
		}
	}
	return all
}

// candidateOf returns the name of the seed that a manifest describes, and its conversion, which is nil for other kinds.
func candidateOf(m manifest, all []manifest) (seedName string, convert func() ([]byte, []string, error)) {
	c := newConversion()
	var values map[string]any
	switch m.text("kind") {
	case "Gardenlet":
		return m.name(), func() ([]byte, []string, error) { return c.fromGardenlet(m) }
	case "ManagedSeed":
		return m.name(), func() ([]byte, []string, error) { return c.fromManagedSeed(m) }
	case "Seed":
		return m.name(), func() ([]byte, []string, error) { return c.fromSeed(m) }
	case "HelmRelease":
		values = c.valuesOfRelease(m, all)
	case "":
		values = m
	default:
		return "", nil
	}
	return manifest(currentValues(values)).text("config", "seedConfig", "metadata", "name"),
		func() ([]byte, []string, error) { return c.fromHelmValues(values) }
}
