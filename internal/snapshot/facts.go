package snapshot

import (
	"context"
	"slices"

	"github.com/gardener/gardener/pkg/apis/core"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	seedmanagementv1alpha1 "github.com/gardener/gardener/pkg/apis/seedmanagement/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/progress"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/health"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

// sampleSize is how many nodes, pods and services the gardenlet compares with its networks.
const sampleSize = 100

var (
	gardenerInfo  = object.Garden.Ref(object.ConfigMapKind, gardencorev1beta1.GardenerSystemPublicNamespace, "gardener-info")
	shootInfo     = object.Seed.Ref(object.ConfigMapKind, metav1.NamespaceSystem, v1beta1constants.ConfigMapNameShootInfo)
	shoots        = object.Garden.Ref(object.ShootKind, "", "")
	backupEntries = object.Garden.Ref(schema.GroupKind{Group: gardencorev1beta1.GroupName, Kind: "BackupEntry"}, "", "")
)

var leftKinds = [...]schema.GroupKind{
	object.SecretKind, object.ConfigMapKind, object.LeaseKind, object.NetworkPolicyKind, object.VolumeClaimKind,
}

var referringKinds = [...]schema.GroupKind{
	object.PodKind, object.DeploymentKind, object.ManagedResourceKind,
	{Group: "apps", Kind: "StatefulSet"}, {Group: "apps", Kind: "DaemonSet"}, {Group: "batch", Kind: "Job"}, {Group: "batch", Kind: "CronJob"},
}

// Facts are what a run can do without, if it says so.
type Facts struct {
	// GardenerInfo is the garden's ConfigMap with its version.
	GardenerInfo Fact[*corev1.ConfigMap]
	// Owners tells which of the objects exist by which Gardener itself would deploy this gardenlet.
	Owners map[object.Ref]*Fact[bool]
	// Credentials tells which of the credentials exist that the imports refer to.
	Credentials map[object.Ref]*Fact[bool]
	Networks    Networks
	// Users are the Shoots and BackupEntries on the seed, by the field that puts them there.
	Users [3]Fact[[]object.Ref]
	// Contents is the metadata of what the namespace garden holds, for each kind that a gardenlet leaves behind.
	Contents [len(leftKinds)]Fact[[]*object.Object]
	// Referrers is the metadata of what may refer to a ConfigMap or Secret in that namespace.
	Referrers [len(referringKinds)]Fact[[]*object.Object]
	// CertificateRequests are the gardenlet's, and Definitions the metadata of all CustomResourceDefinitions.
	CertificateRequests, Definitions Fact[[]*object.Object]
}

// Networks is what the gardenlet compares spec.networks with.
type Networks struct {
	ShootInfo Fact[*corev1.ConfigMap]
	Nodes     Fact[*corev1.NodeList]
	Pods      Fact[*corev1.PodList]
	Services  Fact[*corev1.ServiceList]
}

func (r *round) facts() {
	s := r.snapshot
	if s.Purpose == Reconcile && r.clusters.Seed != nil {
		learn(r, &s.Networks.ShootInfo, r.configMap(shootInfo))
		learn(r, &s.Networks.Nodes, sample(r.clusters.Seed, &corev1.NodeList{}))
		learn(r, &s.Networks.Pods, sample(r.clusters.Seed, &corev1.PodList{}))
		learn(r, &s.Networks.Services, sample(r.clusters.Seed, &corev1.ServiceList{}))
	}
	if s.PlainGarden || s.Purpose == Tend {
		return
	}
	s.Owners = r.existence(
		object.Garden.Ref(seedmanagementv1alpha1.Kind("Gardenlet"), v1beta1constants.GardenNamespace, s.SeedName),
		object.Garden.Ref(seedmanagementv1alpha1.Kind("ManagedSeed"), v1beta1constants.GardenNamespace, s.SeedName),
	)
	if s.Purpose == Delete {
		learn(r, &s.Users[0], r.onSeed(shoots, core.ShootSeedName))
		learn(r, &s.Users[1], r.onSeed(shoots, core.ShootStatusSeedName))
		learn(r, &s.Users[2], r.onSeed(backupEntries, core.BackupEntrySeedName))
		if r.clusters.Seed != nil {
			for i, kind := range leftKinds {
				learn(r, &s.Contents[i], r.metadata(object.Seed.Ref(kind, v1beta1constants.GardenNamespace, "")))
			}
			for i, kind := range referringKinds {
				learn(r, &s.Referrers[i], r.metadata(object.Seed.Ref(kind, v1beta1constants.GardenNamespace, "")))
			}
			learn(r, &s.Definitions, r.metadata(object.Seed.Ref(object.DefinitionKind, "", "")))
			learn(r, &s.CertificateRequests, r.certificateRequests)
		}
		return
	}

	credentials := CredentialsOf(&s.Config.Configuration.SeedConfig.Spec)
	if r.clusters.Seed != nil {
		learn(r, &s.GardenerInfo, r.configMap(gardenerInfo))
		for _, name := range s.Config.Imports.ImagePullSecrets {
			credentials = append(credentials, object.Seed.Ref(object.SecretKind, v1beta1constants.GardenNamespace, name))
		}
	}
	s.Credentials = r.existence(slices.DeleteFunc(credentials, func(ref object.Ref) bool { return slices.Contains(s.Objects, ref) })...)
}

func (r *round) existence(refs ...object.Ref) map[object.Ref]*Fact[bool] {
	facts := map[object.Ref]*Fact[bool]{}
	for _, ref := range refs {
		if facts[ref] == nil {
			facts[ref] = &Fact[bool]{}
			learn(r, facts[ref], func(ctx context.Context) (bool, error) { return r.clusters.Exists(ctx, ref) })
		}
	}
	return facts
}

func (r *round) configMap(ref object.Ref) func(context.Context) (*corev1.ConfigMap, error) {
	return func(ctx context.Context) (*corev1.ConfigMap, error) {
		return cluster.Read[corev1.ConfigMap](ctx, r.clusters, ref)
	}
}

func sample[L client.ObjectList](c *cluster.Cluster, list L) func(context.Context) (L, error) {
	return func(ctx context.Context) (L, error) { return list, c.List(ctx, list, client.Limit(sampleSize)) }
}

func (r *round) onSeed(kind object.Ref, field string) func(context.Context) ([]object.Ref, error) {
	return func(ctx context.Context) ([]object.Ref, error) {
		return r.clusters.Names(ctx, kind, client.MatchingFields{field: r.snapshot.SeedName})
	}
}

func (r *round) metadata(kind object.Ref) func(context.Context) ([]*object.Object, error) {
	return func(ctx context.Context) ([]*object.Object, error) {
		objects, err := r.clusters.Metadata(ctx, kind)
		if cluster.IsAbsent(err) {
			return nil, nil
		}
		return objects, err
	}
}

func (r *round) certificateRequests(ctx context.Context) (objects []*object.Object, err error) {
	requests, err := health.CertificateRequests(ctx, r.clusters.Garden, r.snapshot.SeedName)
	for _, request := range requests {
		objects = append(objects, object.New(object.Garden.Ref(object.CSRKind, "", request.Name), "v1", &request))
	}
	return objects, err
}

// buckets reads the Seed's BackupBuckets. Without the right to, the Seed's condition has to do.
func (r *round) buckets() {
	s := r.snapshot
	r.start(func(ctx context.Context) error {
		var list gardencorev1beta1.BackupBucketList
		err := r.clusters.Garden.List(ctx, &list, client.MatchingFields{core.BackupBucketSeedName: s.SeedName})
		if s.Buckets, s.SeesBuckets = list.Items, err == nil; cluster.IsDenied(err) {
			progress.From(ctx).Warnf("Whether the backup bucket was ever reconciled is unknown: %v", err)
			return nil
		}
		return cluster.Failed("listing", object.BackupBuckets, err)
	})
}

// CredentialsOf names the Secrets and WorkloadIdentities that a Seed needs for backup and DNS.
func CredentialsOf(spec *gardencorev1beta1.SeedSpec) []object.Ref {
	var refs []object.Ref
	add := func(reference *corev1.ObjectReference) {
		if reference != nil {
			refs = append(refs, object.Garden.Ref(reference.GroupVersionKind().GroupKind(), reference.Namespace, reference.Name))
		}
	}
	if spec.Backup != nil {
		add(spec.Backup.CredentialsRef)
	}
	if spec.DNS.Provider != nil {
		add(spec.DNS.Provider.CredentialsRef)
	}
	if spec.DNS.Internal != nil {
		add(&spec.DNS.Internal.CredentialsRef)
	}
	for _, domain := range spec.DNS.Defaults {
		add(&domain.CredentialsRef)
	}
	return refs
}
