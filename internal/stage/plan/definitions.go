package plan

import (
	"slices"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/health"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/known"
)

// extensionKinds are, beside ManagedResource, those without which a gardenlet cannot delete its Seed.
var extensionKinds = []string{
	"BackupBucket", "BackupEntry", "Bastion", "Cluster", "ContainerRuntime", "ControlPlane", "DNSRecord", "Extension",
	"Infrastructure", "Network", "OperatingSystemConfig", "SelfHostedShootExposure", "Worker",
}

// missingDefinitions are placeholders for the kinds that a gardenlet installs in its first reconcile, if that has not come so far.
func (p *planner) missingDefinitions() (batch model.Batch) {
	seed, existing := p.snapshot.View.Seed, map[object.Ref]*object.Object{}
	definitions, err := p.snapshot.Definitions.Get()
	for _, live := range definitions {
		existing[live.Ref()] = live
	}
	resources := existing[definition(known.ManagedResourceKind).Ref()]
	if err != nil || !health.NeedsGardenlet(seed) || resources != nil && !resources.OwnedBy(p.seedName) ||
		seed.Status.LastOperation != nil && seed.Status.LastOperation.State == gardencorev1beta1.LastOperationStateSucceeded {
		return nil
	}
	kinds := []schema.GroupKind{known.ManagedResourceKind}
	for _, kind := range extensionKinds {
		kinds = append(kinds, schema.GroupKind{Group: known.ExtensionKind.Group, Kind: kind})
	}
	for _, kind := range kinds {
		if manifest := definition(kind).Own(p.seedName); existing[manifest.Ref()] == nil {
			batch = append(batch, p.write(manifest))
		}
	}
	return batch
}

func definition(kind schema.GroupKind) *object.Object {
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
