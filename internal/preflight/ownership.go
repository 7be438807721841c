package preflight

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

// Flux puts these on every object of a HelmRelease, which may itself live in another cluster.
const (
	fluxName      = "helm.toolkit.fluxcd.io/name"
	fluxNamespace = "helm.toolkit.fluxcd.io/namespace"
)

// clusterIsGone makes sure that a missing Shoot is no mistyped one.
func clusterIsGone(in *Input, r *Result) {
	const remedy = "Check the Shoot's namespace and name."
	shoot := object.Garden.Ref(object.ShootKind, in.Config.Imports.Shoot.Namespace, in.Config.Imports.Shoot.Name)
	if in.LeaseFresh() {
		r.refuse(remedy, "the garden has no %s, and yet the gardenlet of seed %s is running: its Lease is fresh", shoot, in.SeedName)
	} else if in.Seed != nil {
		// Gardener builds a Shoot's cluster identity from its name.
		if has := ptr.Deref(in.Seed.Status.ClusterIdentity, ""); strings.HasPrefix(has, "shoot--") && !strings.Contains(has, "--"+shoot.Name+"-") {
			r.refuse(remedy, "the garden has no %s, and Seed %s belongs to the cluster %q", shoot, in.SeedName, has)
		}
	}
}

func identity(in *Input, r *Result) {
	if in.KubernetesVersion == "" {
		clusterIsGone(in, r)
		return
	}
	const checkBoth = "Check the seed's name and both kubeconfigs."
	identities := in.ClusterIdentities()
	if in.Seed != nil && in.Seed.Status.ClusterIdentity != nil && !slices.Contains(identities, *in.Seed.Status.ClusterIdentity) {
		r.refuse(checkBoth, "Seed %s belongs to the cluster %q, and the seed kubeconfig leads to the cluster %q",
			in.SeedName, *in.Seed.Status.ClusterIdentity, identities[0])
	}
	if recorded := in.Inventory.Garden; recorded != "" && !in.PlainGarden && recorded != in.GardenIdentity() {
		r.refuse(checkBoth, "this cluster is a seed of the garden %q, and the garden kubeconfig leads to the garden %q",
			recorded, in.GardenIdentity())
	}

	var names []string
	if in.Running != nil {
		names = append(names, in.Running.SeedConfig.Name)
	}
	if in.Deployment != nil {
		names = append(names, in.Deployment.Labels[object.OwnerLabel])
	}
	names = slices.DeleteFunc(append(names, in.Inventory.Seed), func(name string) bool { return name == "" })
	if i := slices.IndexFunc(names, func(name string) bool { return name != in.SeedName }); i >= 0 {
		r.refuse(checkBoth, "this cluster has the gardenlet of seed %s, and the imports describe seed %s", names[i], in.SeedName)
	}
	if in.Deployment != nil && len(names) == 0 {
		r.refuse("Make sure that it is this seed's.",
			"cannot see its facts: %s mounts no configuration that names a seed", object.Deployment)
	}
}

func owner(in *Input, r *Result) {
	const takeOver = "Leave the seed to it, or see docs/checks.md for how to take the seed over."
	for _, ref := range slices.SortedFunc(maps.Keys(in.Owners), object.Ref.Compare) {
		if fact := in.Owners[ref]; r.sees(fact.Unseen) && fact.Value {
			r.refuse(takeOver, "%s exists in the garden, so Gardener applies its own chart over ours", ref)
		}
	}
	if in.Deployment != nil && in.Deployment.Labels[fluxName] != "" {
		r.refuse(takeOver, "Flux's HelmRelease %s/%s applies its own chart over ours",
			in.Deployment.Labels[fluxNamespace], in.Deployment.Labels[fluxName])
	}
	if len(in.Foreign) > 0 {
		r.refuse("Check the names. A reconcile adopts a gardenlet; anything else, a waiver takes over.",
			"this job did not make %s", object.Summary(in.Foreign))
	}
}

func paused(in *Input, r *Result) {
	if in.Deployment == nil {
		return
	}
	if note, ok := in.Deployment.Annotations[object.PausedAnnotation]; ok {
		r.refuse("When that is over, remove the annotation.",
			"%s has the annotation %s=%q", object.Deployment, object.PausedAnnotation, note)
	}
}
