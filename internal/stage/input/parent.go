package input

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	seedmanagementv1alpha1 "github.com/gardener/gardener/pkg/apis/seedmanagement/v1alpha1"
	"github.com/gardener/gardener/pkg/utils"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/decode"
)

// parentsOwn are the parts of a configuration that two seeds must never share.
var parentsOwn = []string{
	"gardenClientConnection.kubeconfig",
	"gardenClientConnection.kubeconfigSecret",
	"gardenClientConnection.bootstrapKubeconfig",
	"seedClientConnection.kubeconfig",
	"shootClientConnection.kubeconfig",
	seedName,
	seedSpec + ".backup.credentialsRef",
	seedSpec + ".ingress.domain",
}

// IsInherited reports whether a seed gets all of a parent's value at a dotted path of the imports.
func IsInherited(path string) bool {
	inConfiguration, _ := strings.CutPrefix(path, configurationKey+".")
	return !slices.Contains(parentsOwn, inConfiguration) && path != deploymentKey+".env"
}

// inherit returns copies of the parent's two configurations, without its identity and credentials.
func (c *completion) inherit() (map[string]any, *seedmanagementv1alpha1.GardenletDeployment) {
	parent := c.in.Parent
	if parent == nil {
		return nil, nil
	}
	var withheld []string

	values := c.read(parent.ComponentConfiguration, field.NewPath("parent", configurationKey))
	for _, path := range parentsOwn {
		if isSet(values, path) {
			withheld = append(withheld, configurationKey+"."+path)
		}
		unstructured.RemoveNestedField(values, strings.Split(path, ".")...)
	}
	// Gardener keeps these labels itself, to say which seeds a Seed is and runs on.
	labels, _ := get(values, "seedConfig.metadata.labels").(map[string]any)
	maps.DeleteFunc(labels, func(key string, _ any) bool { return strings.HasPrefix(key, v1beta1constants.LabelPrefixSeedName) })

	deployment := parent.DeploymentConfiguration.DeepCopy()
	if deployment != nil && slices.ContainsFunc(deployment.Env, isAPIServerHost) {
		deployment.Env = slices.DeleteFunc(deployment.Env, isAPIServerHost)
		withheld = append(withheld, deploymentKey+".env["+apiServerHost+"]")
	}

	if len(withheld) > 0 {
		c.warn("the parent's identity and credentials are not inherited: %s", strings.Join(withheld, ", "))
	}
	return values, deployment
}

// warnOfInheritedCordon speaks up where a seed gets no Shoots only because its parent is to get none, as is usual for
// the seed that hosts other seeds.
func (c *completion) warnOfInheritedCordon(inherited, own map[string]any) {
	const spec = configurationKey + "." + seedSpec
	merged := utils.MergeMaps(inherited, own)
	if taints, _ := get(merged, seedSpec+".taints").([]any); len(taints) > 0 && !isSet(own, seedSpec+".taints") {
		var keys []string
		for _, taint := range taints {
			taint, _ := taint.(map[string]any)
			keys = append(keys, decode.Printable(fmt.Sprint(taint["key"])))
		}
		c.warn("the seed inherits the parent's taints (%s), so it gets no Shoots but those that tolerate them: set %s.taints, to [] for none",
			strings.Join(keys, ", "), spec)
	}
	if visible := seedSpec + ".settings.scheduling.visible"; get(merged, visible) == false && !isSet(own, visible) {
		c.warn("the seed inherits the parent's invisibility, so the scheduler gives it no Shoots: set %s.settings.scheduling.visible", spec)
	}
}

// mergeDeployments lays own over inherited, into a new object. Either may be nil.
func mergeDeployments(inherited, own *seedmanagementv1alpha1.GardenletDeployment) (*seedmanagementv1alpha1.GardenletDeployment, error) {
	var (
		lower, upper map[string]any
		merged       seedmanagementv1alpha1.GardenletDeployment
	)
	if err := errors.Join(decode.Into(inherited, &lower), decode.Into(own, &upper)); err != nil {
		return nil, fmt.Errorf("copying the %s: %w", deploymentKey, err)
	}
	if own != nil {
		// An empty list replaces the inherited one too, but omitempty has just dropped it.
		for name, declared := range decode.Fields(reflect.TypeOf(*own)) {
			list := reflect.ValueOf(*own).FieldByIndex(declared.Index)
			if list.Kind() == reflect.Slice && !list.IsNil() && list.Len() == 0 {
				upper[name] = []any{}
			}
		}
	}
	// An image is named by ref, or by repository and tag. Image works out what a mix of the parent's and ours means.
	if image := imageOf(own); image.Ref != nil || image.Repository != nil || image.Tag != nil {
		for _, key := range []string{"ref", "repository", "tag"} {
			unstructured.RemoveNestedField(lower, "image", key)
		}
	}
	if err := decode.Into(utils.MergeMaps(lower, upper), &merged); err != nil {
		return nil, fmt.Errorf("merging the %s: %w", deploymentKey, err)
	}
	return &merged, nil
}
