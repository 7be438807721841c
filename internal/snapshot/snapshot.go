// Package snapshot reads what both clusters hold, once and concurrently.
package snapshot

import (
	"context"
	"errors"
	"slices"

	gardenletconfigv1alpha1 "github.com/gardener/gardener/pkg/apis/config/gardenlet/v1alpha1"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/health"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/inventory"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
)

// Purpose is what a snapshot is for. It decides which facts are worth a request.
type Purpose int

// The purposes.
const (
	// Tend is for work on a running gardenlet that leaves its configuration alone.
	Tend Purpose = iota
	Reconcile
	Delete
)

// Request says what to read.
type Request struct {
	Purpose  Purpose
	SeedName string
	// Config may be nil for Tend.
	Config *model.Config
	// Objects are read beside those that every run needs, and those that the inventory lists.
	Objects []object.Ref
	// PlainGarden means that the garden has no Gardener in it.
	PlainGarden bool
}

// Snapshot is what the clusters held. Without a seed cluster, its part is empty.
type Snapshot struct {
	Request
	health.View
	Facts

	Inventory inventory.Inventory
	// Running is the configuration that the live Deployment mounts, if that can be read.
	Running *gardenletconfigv1alpha1.GardenletConfiguration
	// RunsGarden is true if the seed cluster also runs the garden.
	RunsGarden bool

	objects map[object.Ref]*object.Object
}

var (
	kubeSystem     = object.Seed.Ref(object.NamespaceKind, "", metav1.NamespaceSystem)
	seedIdentity   = object.Seed.Ref(object.ConfigMapKind, metav1.NamespaceSystem, v1beta1constants.ClusterIdentity)
	gardenIdentity = object.Garden.Ref(object.ConfigMapKind, metav1.NamespaceSystem, v1beta1constants.ClusterIdentity)
	gardens        = object.Seed.Ref(schema.GroupKind{Group: "operator.gardener.cloud", Kind: "Garden"}, "", "")
)

// Take reads everything in one round, and then what that round's answers point to. An unchanged seed needs only the one.
func Take(ctx context.Context, clusters cluster.Pair, request Request) (*Snapshot, error) {
	s := &Snapshot{Request: request, objects: map[object.Ref]*object.Object{}}
	r := newRound(ctx, clusters, s)
	r.objects(request.Objects...)
	if !request.PlainGarden {
		r.objects(object.SeedNamed(s.SeedName), object.SeedLease(s.SeedName))
	}
	if clusters.Seed != nil {
		r.seedCluster()
	} else {
		r.labelledSecrets()
	}
	r.facts()

	// The imports tell of a backup a round trip earlier than the Seed does.
	wantsBuckets := clusters.Seed != nil && !request.PlainGarden && request.Purpose != Delete
	if wantsBuckets && request.Config != nil && request.Config.Configuration.SeedConfig.Spec.Backup != nil {
		r.buckets()
		wantsBuckets = false
	}
	for !r.idle() {
		if err := r.wait(); err != nil {
			return nil, err
		}
		if err := s.interpret(clusters); err != nil {
			return nil, err
		}
		r = newRound(ctx, clusters, s)
		r.objects(s.related()...)
		if wantsBuckets && s.Seed != nil && s.Seed.Spec.Backup != nil {
			r.buckets()
			wantsBuckets = false
		}
	}
	return s, nil
}

func (r *round) seedCluster() {
	s := r.snapshot
	r.objects(object.Inventory, object.Lock, object.Deployment, object.GardenNamespace, kubeSystem, seedIdentity)
	if !s.PlainGarden {
		r.objects(gardenIdentity, object.PreviousKubeconfig)
		r.need(func(ctx context.Context) error {
			found, err := r.clusters.Names(ctx, gardens, client.Limit(1))
			if s.RunsGarden = len(found) > 0; cluster.IsAbsent(err) {
				return nil
			}
			return err
		})
	}
	gardenlets := []client.ListOption{client.InNamespace(object.Pods.Namespace), client.MatchingLabels(object.GardenletLabels)}
	r.need(func(ctx context.Context) error {
		var list appsv1.ReplicaSetList
		err := r.clusters.Seed.List(ctx, &list, gardenlets...)
		s.ReplicaSets = list.Items
		return cluster.Failed("listing", object.ReplicaSets, err)
	})
	r.need(func(ctx context.Context) error {
		var list corev1.PodList
		err := r.clusters.Seed.List(ctx, &list, gardenlets...)
		s.Pods = list.Items
		return cluster.Failed("listing", object.Pods, err)
	})
}

// labelledSecrets stands in for the inventory where there is no seed cluster to hold one.
func (r *round) labelledSecrets() {
	s := r.snapshot
	r.need(func(ctx context.Context) error {
		secrets := object.Garden.Ref(object.SecretKind, v1beta1constants.GardenNamespace, "")
		refs, err := r.clusters.Names(ctx, secrets, client.MatchingLabels{object.OwnerLabel: s.SeedName})
		s.Inventory = inventory.Inventory{Seed: s.SeedName}.With(inventory.Labelled(refs...)...)
		return err
	})
}

func (s *Snapshot) interpret(clusters cluster.Pair) error {
	var errs [4]error
	s.Now = clusters.Garden.Now()
	s.Deployment, errs[0] = object.As[appsv1.Deployment](s.Live(object.Deployment))
	s.Seed, errs[1] = object.As[gardencorev1beta1.Seed](s.Live(object.SeedNamed(s.SeedName)))
	s.Lease, errs[2] = object.As[coordinationv1.Lease](s.Live(object.SeedLease(s.SeedName)))
	if clusters.Seed != nil {
		s.Inventory, errs[3] = inventory.Parse(s.Live(object.Inventory))
	}
	s.Running = configurationIn(s.Live(Mounted(s.Live(object.Deployment))[ConfigVolume]))
	return errors.Join(errs[:]...)
}

// related names what the objects read so far point to.
func (s *Snapshot) related() []object.Ref {
	var refs []object.Ref
	for _, entry := range s.Inventory.Objects {
		refs = append(refs, entry.Ref)
	}
	return slices.Concat(refs, s.MountedRefs(), s.Inherited(), MadeByGardenlet(s.Running))
}

// Live is an object that was asked for, or nil if it does not exist.
func (s *Snapshot) Live(ref object.Ref) *object.Object { return s.objects[ref] }

// ClusterIdentities are the names that a gardenlet may report for the seed cluster, the one that it would choose now first.
func (s *Snapshot) ClusterIdentities() []string {
	return identities(s.Live(seedIdentity), s.Live(kubeSystem))
}

// GardenIdentity tells one garden from another. It is empty if the garden has none.
func (s *Snapshot) GardenIdentity() string {
	return s.Live(gardenIdentity).Text("data", v1beta1constants.ClusterIdentity)
}

// IdentityOf reads the identity of one cluster.
func IdentityOf(ctx context.Context, clusters cluster.Pair, side object.Side) (string, error) {
	configMap, namespace := seedIdentity, kubeSystem
	configMap.Side, namespace.Side = side, side
	s := &Snapshot{objects: map[object.Ref]*object.Object{}}
	r := newRound(ctx, clusters, s)
	r.objects(configMap, namespace)
	if err := r.wait(); err != nil {
		return "", err
	}
	return identities(s.Live(configMap), s.Live(namespace))[0], nil
}

func identities(configMap, namespace *object.Object) []string {
	uid := namespace.Text("metadata", "uid")
	if identity := configMap.Text("data", v1beta1constants.ClusterIdentity); identity != "" {
		return []string{identity, uid}
	}
	return []string{uid}
}

// Outdated reports whether another run has changed the gardenlet since the snapshot was taken.
func (s *Snapshot) Outdated(ctx context.Context, clusters cluster.Pair) (bool, error) {
	now := &Snapshot{objects: map[object.Ref]*object.Object{}}
	r := newRound(ctx, clusters, now)
	r.objects(object.Inventory, object.Deployment)
	if err := r.wait(); err != nil {
		return false, err
	}
	return now.revision() != s.revision(), nil
}

func (s *Snapshot) revision() [3]any {
	deployment := s.Live(object.Deployment)
	return [3]any{
		s.Live(object.Inventory).Field("metadata", "resourceVersion"),
		deployment.Field("metadata", "uid"),
		deployment.Field("metadata", "generation"),
	}
}
