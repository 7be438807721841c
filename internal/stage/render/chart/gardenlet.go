package chart

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/gardener/gardener/pkg/resourcemanager/controller/garbagecollector/references"
	"github.com/gardener/gardener/pkg/utils"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/decode"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
)

// SelfUpgradeName is the ConfigMap from which a starting gardenlet makes its Gardenlet object.
const SelfUpgradeName = "gardenlet-selfupgrade-config"

const (
	gardenletName = v1beta1constants.DeploymentNameGardenlet

	configPrefix   = "gardenlet-configmap-"
	configKey      = "config.yaml"
	selfUpgradeKey = "gardenlet.yaml"
)

// Gardenlet returns the objects of the gardenlet that g describes, without the bootstrap Secret.
//
// The chart is rendered once, and what the user configured is then laid over its output. So the chart's defaults
// apply, nothing that it drops is lost, and where it drops nothing the objects are those that Helm would install.
func (c *Chart) Gardenlet(ctx context.Context, g *model.Config, kubernetesVersion string) ([]*unstructured.Unstructured, error) {
	uses := c.usages()
	wanted, err := settingsOf(g)
	if err != nil {
		return nil, fmt.Errorf("encoding the configuration: %w", err)
	}
	values, err := wanted.chartValues()
	if err != nil {
		return nil, err
	}
	defaults, err := toTree(g.Configuration)
	if err != nil {
		return nil, fmt.Errorf("encoding the configuration: %w", err)
	}
	fillRequired(values, c.content.Values, defaults, uses)
	unsetRequests(values, c.content.Values, g.UnsetRequests)
	inserted := placeholders{usages: uses, originals: map[string]any{}}
	values = inserted.insert("", false, values).(tree)
	zeroesAsText(decode.MapAt(values, "nodeToleration"))

	objects, err := c.Render(ctx, gardenletName, v1beta1constants.GardenNamespace, kubernetesVersion, values)
	if err != nil {
		return nil, err
	}
	if err := wanted.layOver(objects, inserted); err != nil {
		return nil, failure.Invalid.New("chart %s does not work as a gardenlet chart: %w", c.Source, err).
			WithRemedy("Use the gardenlet chart of the image's Gardener release.")
	}
	return objects, nil
}

// layOver makes the rendered objects hold every setting.
func (s *settings) layOver(objects []*unstructured.Unstructured, inserted placeholders) error {
	deployment := find(objects, "Deployment", func(name string) bool { return name == gardenletName })
	configMap := find(objects, "ConfigMap", func(name string) bool { return strings.HasPrefix(name, configPrefix) })
	selfUpgrade := find(objects, "ConfigMap", func(name string) bool { return name == SelfUpgradeName })
	if deployment == nil || configMap == nil {
		return fmt.Errorf("it lacks the Deployment %s or the ConfigMap %s*", gardenletName, configPrefix)
	}

	for _, object := range objects {
		files := object.Object["data"]
		object.Object = inserted.restore(object.Object)
		if object == configMap || object == selfUpgrade {
			object.Object["data"] = files // A placeholder must return to a file's parsed form, never to its text.
		}
	}
	configuration, amended, err := amendFile(configMap, configKey, inserted, s.configuration)
	if err != nil {
		return err
	}
	if amended != "" {
		rename(configMap, configPrefix+utils.ComputeSHA256Hex([]byte(amended))[:8], deployment)
	}
	if selfUpgrade != nil {
		if _, _, err := amendFile(selfUpgrade, selfUpgradeKey, inserted, s.gardenletObject(configuration)); err != nil {
			return err
		}
	}
	return s.amendPod(decode.MapAt(deployment.Object, "spec", "template", "spec"))
}

func find(objects []*unstructured.Unstructured, kind string, named func(string) bool) *unstructured.Unstructured {
	for _, object := range objects {
		if object.GetKind() == kind && named(object.GetName()) {
			return object
		}
	}
	return nil
}

// amendFile lays wanted over a YAML file in a ConfigMap, and returns its content and its new text. Where the chart's
// text already says it all, that stays, and the new text is empty.
func amendFile(configMap *unstructured.Unstructured, key string, inserted placeholders, wanted tree) (tree, string, error) {
	files := decode.MapAt(configMap.Object, "data")
	text, ok := files[key].(string)
	if !ok {
		return nil, "", fmt.Errorf("ConfigMap %s lacks %s", configMap.GetName(), key)
	}
	rendered, err := decodeYAML(text)
	if err != nil {
		return nil, "", fmt.Errorf("%s in ConfigMap %s: %w", key, configMap.GetName(), err)
	}
	content := utils.MergeMaps(inserted.restore(rendered), wanted)
	if reflect.DeepEqual(content, rendered) {
		return content, "", nil
	}
	text, err = encodeYAML(content)
	files[key] = text
	return content, text, err
}

// gardenletObject is what the Gardenlet that takes over after a self-upgrade must hold.
func (s *settings) gardenletObject(configuration tree) tree {
	configuration = runtime.DeepCopyJSON(configuration)
	delete(decode.MapAt(configuration, "seedConfig", "metadata"), "name") // The Gardenlet's own name is the Seed's.
	deployment := maps.Clone(s.deployment)
	for _, overwrite := range s.overwrites() {
		deployment[overwrite.field] = overwrite.text
	}
	return tree{"spec": tree{"config": configuration, "deployment": deployment}}
}

// rename renames a ConfigMap, and the Deployment's references to it.
func rename(configMap *unstructured.Unstructured, name string, deployment *unstructured.Unstructured) {
	old := configMap.GetName()
	configMap.SetName(name)
	pod := decode.MapAt(deployment.Object, "spec", "template")
	for _, owner := range []tree{deployment.Object, pod} {
		if annotations := decode.MapAt(owner, "metadata", "annotations"); annotations != nil {
			delete(annotations, references.AnnotationKey(references.KindConfigMap, old))
			annotations[references.AnnotationKey(references.KindConfigMap, name)] = name
		}
	}
	for _, volume := range subtrees(decode.MapAt(pod, "spec")["volumes"]) {
		if source := decode.MapAt(volume, "configMap"); source["name"] == old {
			source["name"] = name
		}
	}
}

// amendPod adds what the chart cannot express.
func (s *settings) amendPod(pod tree) error {
	containers := subtrees(pod["containers"])
	index := slices.IndexFunc(containers, func(container tree) bool { return container["name"] == gardenletName })
	if index < 0 {
		return errors.New("its Deployment has no container " + gardenletName)
	}
	container := containers[index]

	// The chart knows only a variable's name and value.
	if env := s.deployment["env"]; env != nil {
		container["env"] = replaceByName(container["env"], env.([]any))
	}
	if len(s.imports.ImagePullSecrets) > 0 {
		var secrets []any
		for _, name := range s.imports.ImagePullSecrets {
			secrets = replaceByName(secrets, []any{tree{"name": name}})
		}
		pod["imagePullSecrets"] = replaceByName(pod["imagePullSecrets"], secrets)
	}
	// The chart puts this field of the pod into the container, where the API server refuses it.
	if dns, ok := container["dnsConfig"]; ok {
		pod["dnsConfig"] = dns
		delete(container, "dnsConfig")
	}
	return nil
}

// replaceByName appends wanted to a list, in place of its items of the same names.
func replaceByName(list any, wanted []any) []any {
	replaced := sets.New[any]()
	for _, item := range subtrees(wanted) {
		replaced.Insert(item["name"])
	}
	var kept []any
	for _, item := range subtrees(list) {
		if !replaced.Has(item["name"]) {
			kept = append(kept, item)
		}
	}
	return append(kept, wanted...)
}
