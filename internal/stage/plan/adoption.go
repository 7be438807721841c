package plan

import (
	"maps"
	"slices"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/health"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/known"
)

// helmRelease is the annotation by which Helm names an object's release.
const helmRelease = "meta.helm.sh/release-name"

// selectorPaths are where the chart's objects select the gardenlet's pods.
var selectorPaths = map[schema.GroupKind][]string{
	object.NetworkPolicyKind:    {"spec", "podSelector", "matchLabels"},
	object.ServiceKind:          {"spec", "selector"},
	object.DisruptionBudgetKind: {"spec", "selector", "matchLabels"},
}

// widenSelectors makes selectors match the running pods as well as the new ones, and gives the writes that narrow them again.
// The chart selects by the names of its release and version, and a leader outside its NetworkPolicy is cut off.
func (p *planner) widenSelectors(batch model.Batch) (widened, narrowing model.Batch) {
	for _, action := range batch {
		if path := selectorPaths[action.Ref.GroupKind()]; path != nil {
			wide := action.Manifest.Copy()
			selector, _ := wide.Field(path...).(map[string]any)
			keys := len(selector)
			if selector[v1beta1constants.LabelRole] == v1beta1constants.DeploymentNameGardenlet {
				maps.DeleteFunc(selector, func(key string, value any) bool {
					return slices.ContainsFunc(p.snapshot.View.Pods, func(pod corev1.Pod) bool { return pod.Labels[key] != value && !health.Ended(pod) })
				})
			}
			if len(selector) < keys {
				narrowing = append(narrowing, model.Action{Verb: model.Update, Ref: action.Ref, Manifest: action.Manifest, Bookkeeping: true})
				action.Manifest = wide
			}
		}
		widened = append(widened, action)
	}
	return widened, narrowing
}

// nameHelmRelease says how to drop the record of the release that is being adopted, if there is one.
func (p *planner) nameHelmRelease() {
	deployment := p.snapshot.Live(known.Deployment)
	name, namespace := deployment.Annotation(helmRelease), deployment.Annotation("meta.helm.sh/release-namespace")
	if len(validation.IsDNS1123Subdomain(name))+len(validation.IsDNS1123Label(namespace)) == 0 {
		p.warn("Helm's record of the release %s/%s is left. Never run `helm uninstall`, which deletes the gardenlet. "+
			"After the adoption, drop the record with: kubectl --namespace %[1]s delete secret --selector owner=helm,name=%[2]s", namespace, name)
	}
}

// shared is true of a PriorityClass that others rely on: the garden in the same cluster, or whoever made it.
func (p *planner) shared(ref object.Ref) bool {
	s := p.snapshot
	live := s.Live(ref)
	if live == nil || ref.GroupKind() != object.PriorityClassKind {
		return false
	}
	// It came with the gardenlet that we adopt if the two are of one Helm release, or if neither is of any.
	release, deployment := live.Annotation(helmRelease), s.Live(known.Deployment)
	adopted := release == deployment.Annotation(helmRelease) && (release != "" || deployment != nil && !s.Ours(known.Deployment))
	return s.RunsGarden || !s.Inventory.Owns(live) && !s.Ours(ref) && !adopted
}
