// Package plan turns the input and a snapshot into data: all that a run will write, in the stages that it writes it.
package plan

import (
	"context"
	"reflect"
	"slices"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	operatorv1alpha1 "github.com/gardener/gardener/pkg/apis/operator/v1alpha1"
	kubeapiserverconstants "github.com/gardener/gardener/pkg/component/kubernetes/apiserver/constants"
	gardenerutils "github.com/gardener/gardener/pkg/utils/gardener"
	corev1 "k8s.io/api/core/v1"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/addon"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/bootstrap"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/config"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/progress"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

const (
	// BackupAnnotation on the pods holds the hash of the backup credentials.
	BackupAnnotation = object.Prefix + "backup-hash"
	// SelfUpgradeAnnotation holds the hash of the chart's selfUpgrade ConfigMap, which a gardenlet reads only as it starts.
	SelfUpgradeAnnotation = object.Prefix + "self-upgrade-hash"

	selfUpgradeConfig = "gardenlet-selfupgrade-config"
	helmRelease       = "meta.helm.sh/release-name"
)

// Desired is what the input asks for, before any cluster has been looked at.
type Desired struct {
	Config *config.Gardenlet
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
	return snapshot.Request{Purpose: purpose, SeedName: d.Config.Seed.GetName(), Config: d.Config, Objects: refs, PlainGarden: d.PlainGarden}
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

// backupRef names the Seed's backup Secret. It is nil without a backup, and for a WorkloadIdentity.
func (d Desired) backupRef() *object.Ref {
	backup := d.Config.Configuration.SeedConfig.Spec.Backup
	if backup == nil || backup.CredentialsRef == nil || backup.CredentialsRef.Kind != object.SecretKind.Kind {
		return nil
	}
	return new(object.Garden.Ref(object.SecretKind, backup.CredentialsRef.Namespace, backup.CredentialsRef.Name))
}

// backupSecret is the manifest of the backup Secret, or nil if the job does not provide one.
func (d Desired) backupSecret() *object.Object {
	ref := d.backupRef()
	if ref == nil || d.BackupData == nil {
		return nil
	}
	return object.New(*ref, "v1", &corev1.Secret{Data: d.BackupData}).Seal(d.Config.Seed.GetName())
}

// backup is the plan for the backup Secret.
type backup struct {
	// manifest is nil if the Secret is not ours to write, and kept is one of ours that the imports no longer fill.
	manifest, kept *object.Object
	// seized is true if the manifest overwrites a foreign Secret.
	seized bool
	// hash is empty for credentials that are none of our business.
	hash string
}

func (d Desired) planBackup(ctx context.Context, s *snapshot.Snapshot) backup {
	ref := d.backupRef()
	if ref == nil {
		return backup{}
	}
	live, manifest, log := s.Live(*ref), d.backupSecret(), progress.From(ctx)
	same := reflect.DeepEqual(live.Field("data"), manifest.Field("data"))
	ours, hash := live.OwnedBy(s.SeedName), object.Hash(manifest.Field("data"))

	switch {
	case manifest == nil && ours:
		return backup{kept: live, hash: object.Hash(live.Field("data"))}
	case manifest == nil:
		return backup{}
	case live == nil:
		return backup{manifest: manifest, hash: hash}
	case !ours && same:
		return backup{hash: hash}
	case !ours && d.Config.Imports.SeedBackupCredentials == nil:
		log.Warnf("%s is not ours, so it is used as it is, although it differs from the Shoot's credentials", ref)
		return backup{}
	}
	if ours && !same {
		log.Warn("The backup credentials change. Shoots use the old ones until they are reconciled, so keep those valid until then")
	}
	return backup{manifest: manifest, hash: hash, seized: !ours}
}

// gardenlet is the chart's objects as the job applies them, but for the annotations that follow the credentials.
func (d Desired) gardenlet(runsGarden bool, backupHash string) []*object.Object {
	seedName := d.Config.Seed.GetName()
	manifests := make([]*object.Object, len(d.Chart))
	for i, rendered := range d.Chart {
		manifests[i] = rendered.Copy()
		if rendered.Ref() == object.Deployment {
			// With our label on the pods, an adoption is known to restart them, whatever else it removes.
			manifests[i].LabelPods(map[string]string{object.OwnerLabel: seedName})
			if runsGarden {
				label := gardenerutils.NetworkPolicyLabel(operatorv1alpha1.DeploymentNameVirtualGardenKubeAPIServer, kubeapiserverconstants.Port)
				manifests[i].LabelPods(map[string]string{label: v1beta1constants.LabelNetworkPolicyAllowed})
			}
			if backupHash != "" {
				manifests[i].AnnotatePods(map[string]string{BackupAnnotation: backupHash})
			}
			if j := slices.IndexFunc(d.Chart, func(o *object.Object) bool { return o.GetName() == selfUpgradeConfig }); j >= 0 {
				manifests[i].AnnotatePods(map[string]string{SelfUpgradeAnnotation: object.Hash(d.Chart[j].Field("data"))})
			}
		}
		manifests[i].Seal(seedName)
	}
	return manifests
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

// shared is true of a PriorityClass that others rely on: the garden in the same cluster, or whoever made it.
func shared(s *snapshot.Snapshot, ref object.Ref) bool {
	live := s.Live(ref)
	if live == nil || ref.GroupKind() != object.PriorityClassKind {
		return false
	}
	release := live.Annotation(helmRelease)
	adopted := release != "" && release == s.Live(object.Deployment).Annotation(helmRelease)
	return s.RunsGarden || !s.Inventory.Owns(live) && !live.OwnedBy(s.SeedName) && !adopted
}
