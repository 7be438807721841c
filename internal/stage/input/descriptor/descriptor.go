// Package descriptor finds the gardenlet's image, version and chart in a component descriptor.
package descriptor

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	cdv2 "github.com/gardener/component-spec/bindings-go/apis/v2"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/decode"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
)

// MaxSize is the size limit of a descriptor, in bytes.
const MaxSize = 64 << 20

const (
	gardenerComponent = "github.com/gardener/gardener"
	resourceName      = "gardenlet"
)

// file is a descriptor or a list of them, cut down to what the search needs. component-spec's codec would parse it
// three times, keep every access as a map, and compile a JSON schema whenever the program starts.
type file struct {
	APIVersion string        `json:"apiVersion"`
	Meta       cdv2.Metadata `json:"meta"`
	Component  *component    `json:"component"`
	Components []struct {
		Component component `json:"component"`
	} `json:"components"`
}

type component struct {
	Name               string                       `json:"name"`
	RepositoryContexts []cdv2.OCIRegistryRepository `json:"repositoryContexts"`
	Resources          []gardenletResource          `json:"resources"`
}

// gardenletResource holds a resource only if it has the gardenlet's name. The others may be as odd as they like.
type gardenletResource struct{ content *cdv2.Resource }

func (r *gardenletResource) UnmarshalJSON(data []byte) error {
	var head struct {
		Name any `json:"name"`
	}
	if err := json.Unmarshal(data, &head); err != nil || head.Name != resourceName {
		return err
	}
	return json.Unmarshal(data, &r.content)
}

// Gardenlet reads a descriptor, or a list of them, and returns the one gardenlet in it. Gardener's own component comes first.
func Gardenlet(r io.Reader) (model.Image, error) {
	all, err := readComponents(r)
	if err != nil {
		return model.Image{}, err
	}
	owners := slices.DeleteFunc(slices.Clone(all), func(c component) bool { return len(c.images()) == 0 })
	if slices.ContainsFunc(owners, isGardener) {
		owners = slices.DeleteFunc(owners, func(c component) bool { return !isGardener(c) })
	}
	image, err := onlyImage(owners)
	if err != nil {
		return model.Image{}, err
	}

	charts := chartsOf(owners, func(*cdv2.Resource) bool { return true })
	if len(charts) == 0 {
		charts = chartsOf(all, func(chart *cdv2.Resource) bool { return image.Version.Equal(ParseVersion(chart.Version)) })
	}
	if len(charts) > 1 {
		return model.Image{}, ambiguous("charts", charts)
	}
	image.Chart = cmp.Or(charts...)
	return image, nil
}

func isGardener(c component) bool { return c.Name == gardenerComponent }

func readComponents(r io.Reader) ([]component, error) {
	data, err := decode.Read(r, MaxSize)
	if err != nil {
		return nil, err
	}
	var content *file
	if err := json.Unmarshal(data, &content); err != nil {
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
			return nil, failure.Invalid.New("%s in the component descriptor has the wrong type", mismatch.Field).
				WithRemedy("Put versions and other text in quotes.")
		}
		return nil, failure.Invalid.New("the file is not a component descriptor")
	}
	switch {
	case content == nil:
		return nil, failure.Invalid.New("the component descriptor is empty")
	case content.APIVersion != "", content.Meta.Version != "" && content.Meta.Version != cdv2.SchemaVersion:
		return nil, failure.Invalid.New("the file is not a component descriptor of schema version %s", cdv2.SchemaVersion).
			WithRemedy("Export the descriptor with meta.schemaVersion: %s.", cdv2.SchemaVersion)
	case content.Component != nil:
		return []component{*content.Component}, nil
	case len(content.Components) == 0:
		return nil, failure.Invalid.New("the component descriptor holds no component")
	}
	components := make([]component, len(content.Components))
	for i, entry := range content.Components {
		components[i] = entry.Component
	}
	return components, nil
}

func onlyImage(owners []component) (model.Image, error) {
	images := map[string]model.Image{}
	for _, owner := range owners {
		for _, resource := range owner.images() {
			image, err := owner.image(resource)
			if err != nil {
				return model.Image{}, failure.Invalid.New("the gardenlet image of component %s %w", decode.Printable(owner.Name), err)
			}
			images[image.Ref+" ("+image.Version.Original()+")"] = image
		}
	}
	switch names := slices.Sorted(maps.Keys(images)); len(names) {
	case 0:
		return model.Image{}, failure.Invalid.New("the component descriptor has no gardenlet image").
			WithRemedy("Add a resource with the name %s and the type %s.", resourceName, cdv2.OCIImageType)
	case 1:
		return images[names[0]], nil
	default:
		return model.Image{}, ambiguous("images", names)
	}
}

// chartsOf returns the distinct references of the wanted charts. One that lies in no registry is of no use, and no error.
func chartsOf(components []component, wanted func(*cdv2.Resource) bool) []string {
	var references []string
	for _, owner := range components {
		for _, chart := range owner.ofType("helmchart") {
			if reference, err := owner.locate(chart.Access); err == nil && wanted(chart) {
				references = append(references, reference.String())
			}
		}
	}
	slices.Sort(references)
	return slices.Compact(references)
}

func ambiguous(what string, candidates []string) error {
	return failure.Invalid.New("the component descriptor has %d different gardenlet %s:\n  %s",
		len(candidates), what, strings.Join(candidates, "\n  ")).WithRemedy("Pass a descriptor with one Gardener version.")
}

func (c component) images() []*cdv2.Resource { return c.ofType("ociimage", "ociartifact") }

func (c component) ofType(types ...string) (resources []*cdv2.Resource) {
	for _, resource := range c.Resources {
		if resource.content != nil && slices.Contains(types, baseType(resource.content.Type)) {
			resources = append(resources, resource.content)
		}
	}
	return resources
}

func (c component) image(resource *cdv2.Resource) (model.Image, error) {
	reference, err := c.locate(resource.Access)
	if err != nil {
		return model.Image{}, err
	}
	version := cmp.Or(ParseVersion(resource.Version), ParseVersion(reference.Tag))
	if version == nil {
		return model.Image{}, errors.New("has no version such as v1.2.3")
	}
	return model.Image{Ref: reference.String(), Version: version}, nil
}
