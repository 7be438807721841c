// Package plan turns the input and a snapshot into data: all that a run will write, in the stages that it writes it.
package plan

import (
	"slices"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	operatorv1alpha1 "github.com/gardener/gardener/pkg/apis/operator/v1alpha1"
	kubeapiserverconstants "github.com/gardener/gardener/pkg/component/kubernetes/apiserver/constants"
	gardenerutils "github.com/gardener/gardener/pkg/utils/gardener"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/addon"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/bootstrap"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/render/chart"
)

const (
	// backupAnnotation on the pods holds the hash of the backup credentials.
	backupAnnotation = object.Prefix + "backup-hash"
	// selfUpgradeAnnotation holds the hash of the chart's selfUpgrade ConfigMap, which a gardenlet reads only as it starts.
	selfUpgradeAnnotation = object.Prefix + "self-upgrade-hash"
)

// Desired is what the input asks for, before any cluster has been looked at.
type Desired struct {
	Config *model.Config
	// Chart is the gardenlet's objects. It is empty with registerOnly.
	Chart  []*object.Object
	Addons []*addon.Addon
	// BackupData is the content of the backup Secret, if the job is to provide it.
	BackupData map[string][]byte
	// Restore is the state to bring to life, if any.
	Restore *addon.State
	// PlainGarden means that the garden has no Gardener in it.
	PlainGarden bool
}

// Request is what a snapshot must hold to plan for this purpose.
func (d Desired) Request(purpose snapshot.Purpose) snapshot.Request {
	refs := slices.Concat(object.Refs(d.Chart), object.Refs(addon.Manifests(d.Addons...)), d.namespaces())
	if len(d.Chart) > 0 {
		refs = append(refs, snapshot.MadeByGardenlet(d.Config.Configuration)...)
	}
	if !d.PlainGarden && !d.Config.Imports.RegisterOnly {
		refs = append(refs, bootstrap.Transient(d.Config)...)
	}
	if backup := d.backupRef(); backup != nil && (d.BackupData != nil || purpose == snapshot.Delete) {
		refs = append(refs, *backup)
	}
	return snapshot.Request{
		Purpose: purpose, SeedName: d.Config.Seed.GetName(), Config: d.Config, Objects: refs, PlainGarden: d.PlainGarden,
	}
}

// namespaces are those that the job creates if they are missing.
func (d Desired) namespaces() []object.Ref {
	var refs []object.Ref
	if len(d.Chart) > 0 {
		refs = append(refs, object.GardenNamespace)
	}
	for _, a := range d.Addons {
		refs = append(refs, object.Seed.Ref(object.NamespaceKind, "", a.Manifest.GetNamespace()))
	}
	if backup := d.backupRef(); backup != nil && d.PlainGarden && d.BackupData != nil {
		refs = append(refs, object.Garden.Ref(object.NamespaceKind, "", backup.Namespace))
	}
	return slices.Compact(slices.SortedFunc(slices.Values(refs), object.Ref.Compare))
}

func namespaceManifest(ref object.Ref, seedName string) *object.Object {
	manifest := object.New(ref, "v1", &struct{}{})
	if ref == object.GardenNamespace {
		manifest.SetLabels(map[string]string{v1beta1constants.GardenRole: v1beta1constants.GardenRoleGarden})
	}
	return manifest.Own(seedName)
}

// gardenlet is the chart's objects as the job applies them, but for the annotations that follow the credentials.
func (d Desired) gardenlet(runsGarden bool, backupHash string) []*object.Object {
	manifests := make([]*object.Object, len(d.Chart))
	for i, rendered := range d.Chart {
		manifests[i] = rendered.Copy()
		if rendered.Ref() == object.Deployment {
			d.markPods(manifests[i], runsGarden, backupHash)
		}
		manifests[i].Seal(d.Config.Seed.GetName())
	}
	return manifests
}

func (d Desired) markPods(deployment *object.Object, runsGarden bool, backupHash string) {
	// With our label on the pods, an adoption is known to restart them, whatever else it removes.
	deployment.LabelPods(map[string]string{object.OwnerLabel: d.Config.Seed.GetName()})
	if runsGarden {
		label := gardenerutils.NetworkPolicyLabel(operatorv1alpha1.DeploymentNameVirtualGardenKubeAPIServer, kubeapiserverconstants.Port)
		deployment.LabelPods(map[string]string{label: v1beta1constants.LabelNetworkPolicyAllowed})
	}
	if backupHash != "" {
		deployment.AnnotatePods(map[string]string{backupAnnotation: backupHash})
	}
	if i := slices.IndexFunc(d.Chart, func(o *object.Object) bool { return o.GetName() == chart.SelfUpgradeName }); i >= 0 {
		deployment.AnnotatePods(map[string]string{selfUpgradeAnnotation: object.Hash(d.Chart[i].Field("data"))})
	}
}

// Offline is the manifests of the gardenlet, or of the Seed alone, as far as they are known without a cluster.
func (d Desired) Offline() []*object.Object {
	var manifests []*object.Object
	var hash string
	if secret := d.backupSecret(); secret != nil {
		manifests, hash = append(manifests, secret), object.Hash(secret.Field("data"))
	}
	if d.Config.Imports.RegisterOnly {
		return append(manifests, &object.Object{Unstructured: d.Config.Seed, Side: object.Garden})
	}
	return append(manifests, d.gardenlet(false, hash)...)
}
