package chart

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	seedmanagementv1alpha1 "github.com/gardener/gardener/pkg/apis/seedmanagement/v1alpha1"
	"github.com/gardener/gardener/pkg/utils"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/config"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/failure"
)

// wishes is what the user has configured, and so what the chart's output must hold.
type wishes struct {
	imports       *imports.Imports
	configuration tree
	deployment    tree
	// kubeconfigs holds, by connection, those that the chart stores in a Secret and mounts.
	kubeconfigs map[string]string
}

// connections are those whose kubeconfig is content to the chart, and a path to the gardenlet.
var connections = []string{"gardenClientConnection", "seedClientConnection"}

func wishesOf(g *config.Gardenlet) (*wishes, error) {
	configuration, configurationErr := toTree(g.Values)
	deployment, deploymentErr := toTree(g.Deployment)
	if err := errors.Join(configurationErr, deploymentErr); err != nil {
		return nil, err
	}
	w := &wishes{imports: g.Imports, configuration: configuration, deployment: deployment, kubeconfigs: map[string]string{}}
	for _, connection := range connections {
		if kubeconfig, _ := subtree(configuration, connection)["kubeconfig"].(string); strings.ContainsAny(kubeconfig, "\n{") {
			w.kubeconfigs[connection] = kubeconfig
		}
	}
	if g.Imports.Bootstrap == seedmanagementv1alpha1.BootstrapNone && g.Imports.GardenletKubeconfig != "" {
		w.kubeconfigs["gardenClientConnection"] = g.Imports.GardenletKubeconfig
	}
	for connection := range w.kubeconfigs {
		delete(subtree(configuration, connection), "kubeconfig")
	}
	return w, nil
}

// dropNulls makes a null mean "not set", as it does to the gardenlet. To Helm it means "remove the default".
func dropNulls(values tree, path string, uses map[string]usage) {
	for key, value := range values {
		if child, ok := value.(tree); ok && !uses[path+"."+key].copied {
			dropNulls(child, path+"."+key, uses)
		} else if value == nil {
			delete(values, key)
		}
	}
}

// chartValues translates the wishes into the chart's terms.
func (w *wishes) chartValues(image string) (tree, error) {
	if err := refuseClashes(w.imports.ChartValues); err != nil {
		return nil, err
	}
	values, err := toTree(w.imports.ChartValues)
	if err != nil {
		return nil, err
	}
	maps.Copy(values, w.deployment)
	if image != "" {
		values = utils.MergeMaps(values, tree{"image": tree{"ref": image}})
	}
	for _, overwrite := range w.overwrites() {
		values[overwrite.value] = overwrite.text
	}

	configuration := runtime.DeepCopyJSON(w.configuration)
	if bootstrap := subtree(configuration, "gardenClientConnection", "bootstrapKubeconfig"); bootstrap != nil {
		subtree(configuration, "gardenClientConnection")["bootstrapKubeconfig"] = tree{"secretRef": bootstrap}
	}
	for _, connection := range connections {
		delete(subtree(configuration, connection), "kubeconfig")
		if kubeconfig, ok := w.kubeconfigs[connection]; ok {
			configuration = utils.MergeMaps(configuration, tree{connection: tree{"kubeconfig": kubeconfig}})
		}
	}
	if toleration, ok := configuration["nodeToleration"]; ok {
		values["nodeToleration"] = toleration
	}
	values["config"] = configuration
	return values, nil
}

// overwrite is an image vector overwrite, with its names in the chart and in a Gardenlet's spec.deployment.
type overwrite struct{ value, field, text string }

func (w *wishes) overwrites() []overwrite {
	return slices.DeleteFunc([]overwrite{
		{"imageVectorOverwrite", "imageVectorOverwrite", string(w.imports.ImageVectorOverwrite)},
		{"componentImageVectorOverwrites", "componentImageVectorOverwrite", string(w.imports.ComponentImageVectorOverwrites)},
		{"chartsImageVectorOverwrite", "chartsImageVectorOverwrite", string(w.imports.ChartsImageVectorOverwrite)},
	}, func(o overwrite) bool { return o.text == "" })
}

// FieldFor returns the field of the imports that stands for a top-level value of the gardenlet chart, if there is one.
func FieldFor(value string) (field string, ok bool) {
	switch value {
	case "config":
		return "componentConfiguration", true
	case "nodeToleration":
		return "componentConfiguration.nodeToleration", true
	case "imageVectorOverwrite", "componentImageVectorOverwrites", "chartsImageVectorOverwrite", "imagePullSecrets":
		return value, true
	}
	for field := range reflect.TypeFor[seedmanagementv1alpha1.GardenletDeployment]().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == value {
			return "deploymentConfiguration." + value, true
		}
	}
	return "", false
}

func refuseClashes(chartValues map[string]any) error {
	var clashes []error
	for _, value := range slices.Sorted(maps.Keys(chartValues)) {
		if field, ok := FieldFor(value); ok {
			clashes = append(clashes, fmt.Errorf("chartValues.%s clashes with %s", value, field))
		}
	}
	if len(clashes) > 0 {
		return failure.Invalid.New("%w", errors.Join(clashes...)).WithRemedy("Move each value to the field that it clashes with.")
	}
	return nil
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
		section := subtree(values, parent...)
		if section == nil || section[key] != nil || subtree(chartDefaults, parent...)[key] != nil || section["secretRef"] != nil {
			continue
		}
		if value, _, _ := unstructured.NestedFieldNoCopy(gardenletDefaults, path[1:]...); value != nil {
			section[key] = value
		}
	}
}

// spellOutZeroes gets a nodeToleration of 0 past the chart's "if", which would drop the pod's toleration.
func spellOutZeroes(nodeToleration tree) {
	for key, seconds := range nodeToleration {
		if seconds == int64(0) {
			nodeToleration[key] = "0"
		}
	}
}
