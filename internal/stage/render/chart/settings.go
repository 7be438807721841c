package chart

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	seedmanagementv1alpha1 "github.com/gardener/gardener/pkg/apis/seedmanagement/v1alpha1"
	"github.com/gardener/gardener/pkg/utils"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/decode"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
)

// settings is what the user has configured, and so what the chart's output must hold.
type settings struct {
	imports       *imports.Imports
	mirrored      model.Overwrites
	configuration tree
	deployment    tree
	// kubeconfigs holds, by connection, those that the chart stores in a Secret and mounts.
	kubeconfigs tree
}

func settingsOf(g *model.Config) (*settings, error) {
	configuration, configurationErr := toTree(g.Values)
	deployment, deploymentErr := toTree(g.Deployment)
	if err := errors.Join(configurationErr, deploymentErr); err != nil {
		return nil, err
	}
	// A Gardenlet resource needs it too: without one, the gardenlet deploys its chart's default image.
	if g.Image.Ref != "" {
		deployment = utils.MergeMaps(deployment, tree{"image": tree{"ref": g.Image.Ref}})
	}
	s := &settings{imports: g.Imports, mirrored: g.Mirrored, configuration: configuration, deployment: deployment, kubeconfigs: tree{}}
	// To the chart a kubeconfig is content. It gives the gardenlet the path, which must stay.
	seed := decode.MapAt(configuration, "seedClientConnection")
	if kubeconfig, _ := seed["kubeconfig"].(string); kubeconfig != "" {
		s.kubeconfigs["seedClientConnection"] = tree{"kubeconfig": kubeconfig}
	}
	if g.Imports.Bootstrap == seedmanagementv1alpha1.BootstrapNone {
		s.kubeconfigs["gardenClientConnection"] = tree{"kubeconfig": g.Imports.GardenletKubeconfig}
	}
	for connection := range s.kubeconfigs {
		delete(decode.MapAt(configuration, connection), "kubeconfig")
	}
	return s, nil
}

// chartValues translates the settings into the chart's terms.
func (s *settings) chartValues() (tree, error) {
	values, err := toTree(s.imports.ChartValues)
	if err != nil {
		return nil, err
	}
	// The imports have made sure that none of these is also in chartValues.
	maps.Copy(values, s.deployment)
	for _, overwrite := range s.overwrites() {
		values[overwrite.value] = overwrite.text
	}
	configuration := utils.MergeMaps(runtime.DeepCopyJSON(s.configuration), s.kubeconfigs)
	if garden := decode.MapAt(configuration, "gardenClientConnection"); garden["bootstrapKubeconfig"] != nil {
		garden["bootstrapKubeconfig"] = tree{"secretRef": garden["bootstrapKubeconfig"]}
	}
	values["config"] = configuration

	// This one may come from a parent, so only now is a clash known.
	if toleration, ok := configuration["nodeToleration"]; ok {
		if values["nodeToleration"] != nil {
			return nil, failure.Invalid.New("chartValues.nodeToleration clashes with componentConfiguration.nodeToleration").
				WithRemedy("Keep the latter.")
		}
		values["nodeToleration"] = toleration
	}
	return values, nil
}

// overwrite is an image vector overwrite, with its names in the chart and in a Gardenlet's spec.deployment.
type overwrite struct{ value, field, text string }

func (s *settings) overwrites() []overwrite {
	return slices.DeleteFunc([]overwrite{
		{"imageVectorOverwrite", "imageVectorOverwrite", string(cmp.Or(s.mirrored.Images, s.imports.ImageVectorOverwrite))},
		{"componentImageVectorOverwrites", "componentImageVectorOverwrite", string(cmp.Or(s.mirrored.Components, s.imports.ComponentImageVectorOverwrites))},
		{"chartsImageVectorOverwrite", "chartsImageVectorOverwrite", string(cmp.Or(s.mirrored.Charts, s.imports.ChartsImageVectorOverwrite))},
	}, func(o overwrite) bool { return o.text == "" })
}

// fillRequired supplies the gardenlet's own default where the user has set part of a section, and the chart insists on
// the rest but has no default for it.
func fillRequired(values, chartDefaults, gardenletDefaults tree, uses map[string]usage) {
	for dotted, use := range uses {
		path := strings.Split(dotted, ".")
		if !use.required || path[0] != "config" || len(path) < 2 {
			continue
		}
		parent, key := path[:len(path)-1], path[len(path)-1]
		section := decode.MapAt(values, parent...)
		if section == nil || section[key] != nil || decode.MapAt(chartDefaults, parent...)[key] != nil {
			continue
		}
		if value, _, _ := unstructured.NestedFieldNoCopy(gardenletDefaults, path[1:]...); value != nil {
			section[key] = value
		}
	}
}

// unsetRequests removes default requests of the chart, as a null does in Helm.
func unsetRequests(values, chartDefaults tree, names []string) {
	for _, name := range names {
		if decode.MapAt(chartDefaults, "resources", "requests")[name] != nil {
			values["resources"] = utils.MergeMaps(decode.MapAt(values, "resources"), tree{"requests": tree{name: nil}})
		}
	}
}

// zeroesAsText gets a nodeToleration of 0 past the chart's "if", which would drop the pod's toleration.
func zeroesAsText(nodeToleration tree) {
	for key, seconds := range nodeToleration {
		if seconds == int64(0) {
			nodeToleration[key] = "0"
		}
	}
}
