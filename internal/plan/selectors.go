package plan

import (
	"fmt"
	"maps"
	"slices"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/apply"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

// selectorPaths are where the chart's objects select the gardenlet's pods.
var selectorPaths = map[schema.GroupKind][]string{
	object.NetworkPolicyKind:    {"spec", "podSelector", "matchLabels"},
	object.ServiceKind:          {"spec", "selector"},
	object.DisruptionBudgetKind: {"spec", "selector", "matchLabels"},
}

// Widened is the changes with selectors that match the running pods as well as the new ones, and Narrowed what is then left to
// do. The chart selects by the names of its release and version, and a leader outside its NetworkPolicy is cut off.
func (p *Reconcile) Widened() (widened, narrowed []*apply.Change) {
	for _, change := range p.Objects {
		path, manifest := selectorPaths[change.Ref.GroupKind()], change.Desired.Copy()
		selector, _ := manifest.Field(path...).(map[string]any)
		before := len(selector)
		if path != nil && selector[v1beta1constants.LabelRole] == v1beta1constants.DeploymentNameGardenlet {
			maps.DeleteFunc(selector, func(key string, value any) bool {
				return slices.ContainsFunc(p.Snapshot.Pods, func(pod corev1.Pod) bool { return pod.Labels[key] != value })
			})
		}
		if len(selector) == before {
			widened = append(widened, change)
			continue
		}
		wide := *change
		wide.Desired = manifest
		widened, narrowed = append(widened, &wide), append(narrowed, write(change.Desired, manifest))
	}
	return widened, narrowed
}

// helmRecord says how to drop the record of the Helm release that is being adopted, if there is one.
func helmRecord(deployment *object.Object) string {
	name, namespace := deployment.Annotation(helmRelease), deployment.Annotation("meta.helm.sh/release-namespace")
	if len(validation.IsDNS1123Subdomain(name))+len(validation.IsDNS1123Label(namespace)) > 0 {
		return ""
	}
	return fmt.Sprintf("Helm's record of the release %s/%s is left. Never run `helm uninstall`, which deletes the gardenlet. "+
		"After the adoption, drop the record with: kubectl --namespace %[1]s delete secret --selector owner=helm,name=%[2]s", namespace, name)
}
