package plan

import (
	"context"
	"slices"
	"strings"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/gardener/gardener/pkg/resourcemanager/controller/garbagecollector/references"
	gardenerutils "github.com/gardener/gardener/pkg/utils/gardener"
	secretsmanager "github.com/gardener/gardener/pkg/utils/secrets/manager"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/apply"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/progress"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/registration"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

// planLeftovers removes what a gardenlet makes in its namespace and never removes, and names what has to stay.
func (p *Delete) planLeftovers(ctx context.Context) {
	s, log := p.Snapshot, progress.From(ctx)
	var staying, data []object.Ref
	for _, fact := range append(s.Contents[:], s.CertificateRequests) {
		if fact.Unseen != nil {
			log.Warnf("Some of what the gardenlet made for itself may stay: %v", fact.Unseen)
		}
		for _, live := range fact.Value {
			switch ref := live.Ref(); {
			case s.Live(ref) != nil && s.Inventory.Has(ref) || live.OwnedBy(s.SeedName) || live.Terminating():
			case slices.ContainsFunc(p.Changes(), func(change *apply.Change) bool { return change.Ref == ref }):
			case ref.GroupKind() == object.VolumeClaimKind:
				data = append(data, ref)
			case ref.GroupKind() != object.CSRKind && !leftByGardenlet(live) && !p.collectable(live):
			case s.RunsGarden && (ref.GroupKind() == object.NetworkPolicyKind || ref == resourceManagerLease || !leftByGardenlet(live)):
				staying = append(staying, ref)
			default:
				p.Credentials = append(p.Credentials, &apply.Change{Action: apply.Delete, Ref: ref, Live: live, Unlabelled: true})
			}
		}
	}
	if s.Seed != nil {
		return // The gardenlet has yet to clean up.
	}
	if len(data) > 0 {
		log.Warnf("These stay, because they hold data: %s", object.Summary(data))
	}
	if len(staying) > 0 {
		log.Warnf("These stay, because this cluster also runs the garden: %s", object.Summary(staying))
	}
	if live := s.Live(object.GardenNamespace); live != nil && (!live.OwnedBy(s.SeedName) || s.RunsGarden) {
		log.Infof("%s stays, because it is not the job's alone", object.GardenNamespace)
	}
}

var resourceManagerLease = object.Seed.Ref(object.LeaseKind, v1beta1constants.GardenNamespace, v1beta1constants.DeploymentNameGardenerResourceManager)

// leftByGardenlet is true of what nobody but a gardenlet has written, of its CAs, of its copy of the global monitoring
// Secret, and of its resource manager's Lease.
func leftByGardenlet(live *object.Object) bool {
	labels, writers := live.GetLabels(), live.GetManagedFields()
	return live.Ref() == resourceManagerLease ||
		labels[secretsmanager.LabelKeyManagerIdentity] == v1beta1constants.SecretManagerIdentityGardenlet ||
		labels[v1beta1constants.GardenerPurpose] == gardenerutils.LabelPurposeGlobalMonitoringSecret ||
		len(writers) > 0 && !slices.ContainsFunc(writers, func(writer metav1.ManagedFieldsEntry) bool {
			return writer.Manager != v1beta1constants.DeploymentNameGardenlet
		})
}

// collectable is true of what the resource manager would have collected, had it not gone with the Seed.
func (p *Delete) collectable(live *object.Object) bool {
	if live.GetLabels()[references.LabelKeyGarbageCollectable] != references.LabelValueGarbageCollectable {
		return false
	}
	key := references.AnnotationKey(strings.ToLower(live.GetKind()), live.GetName())
	return !slices.ContainsFunc(p.Snapshot.Referrers[:], func(fact snapshot.Fact[[]*object.Object]) bool {
		return fact.Unseen != nil || slices.ContainsFunc(fact.Value, func(referrer *object.Object) bool {
			return referrer.Annotation(key) != "" && !referrer.Terminating() && referrer.Ref() != object.Deployment
		})
	})
}

// neededKinds are those without which a gardenlet cannot delete its Seed. It installs them in its first reconcile.
var neededKinds = []schema.GroupKind{
	extensionKind("BackupBucket"), extensionKind("BackupEntry"), extensionKind("Bastion"), extensionKind("Cluster"),
	extensionKind("ContainerRuntime"), extensionKind("ControlPlane"), extensionKind("DNSRecord"), extensionKind("Extension"),
	extensionKind("Infrastructure"), extensionKind("Network"), extensionKind("OperatingSystemConfig"),
	extensionKind("SelfHostedShootExposure"), extensionKind("Worker"), object.ManagedResourceKind,
}

func extensionKind(kind string) schema.GroupKind {
	return schema.GroupKind{Group: object.ExtensionKind.Group, Kind: kind}
}

// planDefinitions stands in for the kinds that a failed install has not come to, and removes the stand-ins afterwards.
func (p *Delete) planDefinitions() {
	s, existing := p.Snapshot, map[string]*object.Object{}
	for _, live := range s.Definitions.Value {
		if existing[live.GetName()] = live; live.OwnedBy(s.SeedName) {
			p.Objects = append(p.Objects, &apply.Change{Action: apply.Delete, Ref: live.Ref(), Live: live})
		}
	}
	resources := existing[definitionOf(object.ManagedResourceKind).GetName()]
	if s.Definitions.Unseen != nil || !registration.NeedsGardenlet(s.Seed) || resources != nil && !resources.OwnedBy(s.SeedName) ||
		s.Seed.Status.LastOperation != nil && s.Seed.Status.LastOperation.State == gardencorev1beta1.LastOperationStateSucceeded {
		return
	}
	for _, kind := range neededKinds {
		if definition := definitionOf(kind).Own(s.SeedName); existing[definition.GetName()] == nil {
			p.Definitions = append(p.Definitions, write(definition, nil))
		}
	}
}

func definitionOf(kind schema.GroupKind) *object.Object {
	const version = "v1alpha1"
	resource, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(version))
	scope := apiextensionsv1.NamespaceScoped
	if slices.Contains([]string{"BackupBucket", "BackupEntry", "Cluster"}, kind.Kind) {
		scope = apiextensionsv1.ClusterScoped
	}
	ref := object.Seed.Ref(object.DefinitionKind, "", resource.GroupResource().String())
	return object.New(ref, "v1", &apiextensionsv1.CustomResourceDefinition{Spec: apiextensionsv1.CustomResourceDefinitionSpec{
		Group: kind.Group, Scope: scope,
		Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, Plural: resource.Resource},
		Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
			Name: version, Served: true, Storage: true,
			Schema: &apiextensionsv1.CustomResourceValidation{
				OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
			},
		}},
	}})
}
