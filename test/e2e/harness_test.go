package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/extension"
)

// seed is a test's lease on the sandbox, and the inputs of the job's next run.
type seed struct {
	*sandbox.Seed
	t *testing.T

	// imports and descriptor are the test's to change. Each run gets them as they are then. A nil descriptor is not passed.
	imports, descriptor sandbox.Document

	// jobDeadline ends a run that hangs.
	jobDeadline time.Duration

	// controller serves the Extensions, in a test that has any.
	controller *extension.Controller

	gardenBefore, clusterBefore sandbox.Objects
}

// newSeed leases a pristine cluster and a unique seed name until the test ends.
func newSeed(t *testing.T) *seed {
	t.Helper()
	return newSeedNamed(t, sandbox.UniqueName())
}

// newSeedNamed is newSeed for a name that no other test uses at the same time.
func newSeedNamed(t *testing.T, name string) *seed {
	t.Helper()
	l, err := startLandscape()
	must(t, err)
	lease, err := l.Lease(t.Context(), name)
	must(t, err)
	return wrapLease(t, lease)
}

// wrapLease gives a lease its default inputs, and releases it when the test ends.
func wrapLease(t *testing.T, lease *sandbox.Seed) *seed {
	t.Cleanup(func() {
		if log := lease.Node.Log(); t.Failed() && log != "" {
			t.Logf("the pods of %s logged:\n%s", lease.Name, lastLines(log, 40))
		}
		if err := lease.Release(context.Background()); err != nil {
			t.Error(err)
		}
	})
	return &seed{
		Seed: lease, t: t, imports: lease.Imports(), descriptor: sandbox.Descriptor(sandbox.GardenerVersion),
		jobDeadline: jobDeadline, clusterBefore: lease.Cluster.Pristine(),
	}
}

// newOnePodSeed is newSeed for a gardenlet that is cheap to install and to delete.
func newOnePodSeed(t *testing.T) *seed {
	t.Helper()
	s := newSeed(t).withNamespaces("garden")
	s.imports.Set("deploymentConfiguration.replicaCount", 1).Set("timeout", "150s")
	return s
}

// withNamespaces makes namespaces that are not the job's, so that a delete neither removes them nor waits for that.
func (s *seed) withNamespaces(names ...string) *seed {
	s.t.Helper()
	for _, name := range names {
		must(s.t, s.Cluster.Create(s.t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
		s.clusterBefore["namespaces/"+name] = s.clusterBefore["namespaces/default"]
	}
	return s
}

// newRegistry starts an OCI registry until the test ends.
func newRegistry(t *testing.T) *sandbox.Registry {
	t.Helper()
	registry, err := sandbox.StartRegistry(t.Context(), processes)
	must(t, err)
	t.Cleanup(registry.Stop)
	return registry
}

// withBackup adds a backup and its credentials to the imports.
func (s *seed) withBackup() *seed {
	s.AddBackup(s.imports)
	return s
}

// useVersion has the descriptor name another version of the gardenlet.
func (s *seed) useVersion(version string) {
	s.descriptor = sandbox.Descriptor(version)
}

// useAccess has the imports' Targets hold other credentials. They lead through the proxies, whatever address they had.
func (s *seed) useAccess(garden, cluster sandbox.Access) {
	s.imports.Set("gardenCluster", sandbox.Target("garden", garden.Via(s.GardenAccess.Server)))
	s.imports.Set("seedCluster", sandbox.Target("seed", cluster.Via(s.ClusterAccess.Server)))
}

// seedObject returns the Seed.
func (s *seed) seedObject() *gardencorev1beta1.Seed {
	s.t.Helper()
	return get[gardencorev1beta1.Seed](s.t, s.Garden, s.Name)
}

// deployment returns the gardenlet's Deployment.
func (s *seed) deployment() *appsv1.Deployment {
	s.t.Helper()
	return get[appsv1.Deployment](s.t, s.Cluster, "garden/gardenlet")
}

// markBaseline has leftovers ignore all that exists now, such as the test's own fixtures.
func (s *seed) markBaseline() {
	s.t.Helper()
	s.gardenBefore, s.clusterBefore = s.objects()
}

func (s *seed) objects() (garden, cluster sandbox.Objects) {
	s.t.Helper()
	garden, err := s.GardenObjects(s.t.Context())
	must(s.t, err)
	cluster, err = s.Cluster.Objects(s.t.Context())
	must(s.t, err)
	return garden, cluster
}

// leftovers lists the seed's objects that were not there at the baseline, in the form "seed: secrets/garden/x".
//
// It leaves out what goes with no further help: Events, which expire; what Kubernetes puts into every namespace; and a namespace
// that is being deleted, with all in it that has no finalizer.
func (s *seed) leftovers() []string {
	s.t.Helper()
	garden, cluster := s.objects()
	return append(lasting("garden", garden, s.gardenBefore), lasting("seed", cluster, s.clusterBefore)...)
}

func lasting(cluster string, all, before sandbox.Objects) []string {
	var keys []string
	for _, key := range all.Without(before).Keys() {
		object := all[key]
		namespace := all["namespaces/"+object.Namespace]
		if object.Resource.Resource == "namespaces" {
			namespace = object
		}
		switch {
		case object.Resource.Resource == "events", key == "nodes/sandbox":
		case key == "configmaps/"+object.Namespace+"/kube-root-ca.crt", key == "serviceaccounts/"+object.Namespace+"/default":
		case namespace.DeletionTimestamp != nil && len(object.Finalizers) == 0:
		default:
			keys = append(keys, cluster+": "+key)
		}
	}
	return keys
}

// wantNothingLeft fails the test unless the leftovers are none, once the garbage collectors have had their time.
func (s *seed) wantNothingLeft() {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), sandbox.WaitLimit/4)
	defer cancel()
	must(s.t, sandbox.Eventually(ctx, func() error {
		if left := s.leftovers(); len(left) > 0 {
			return fmt.Errorf("left behind:\n\t%s", strings.Join(left, "\n\t"))
		}
		return nil
	}))
}

// object is a pointer to a Kubernetes type.
type object[T any] interface {
	*T
	client.Object
}

// get returns the object of a key such as "garden/gardenlet" or "eu-1", and fails the test if there is none.
func get[T any, P object[T]](t *testing.T, cluster client.Reader, key string) *T {
	t.Helper()
	found := find[T, P](t, cluster, key)
	if found == nil {
		t.Fatalf("there is no %T %s", *new(T), key)
	}
	return found
}

// find is get, but returns nil if there is none.
func find[T any, P object[T]](t *testing.T, cluster client.Reader, key string) *T {
	t.Helper()
	namespace, name, namespaced := strings.Cut(key, "/")
	if !namespaced {
		namespace, name = "", key
	}
	found := new(T)
	err := cluster.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, P(found))
	if apierrors.IsNotFound(err) {
		return nil
	}
	must(t, err)
	return found
}

// edit changes an object as a person would, whatever controllers write to it meanwhile.
func edit[T any, P object[T]](t *testing.T, cluster client.Client, key string, change func(P)) {
	t.Helper()
	edited := P(get[T, P](t, cluster, key))
	patch := client.MergeFrom(edited.DeepCopyObject().(client.Object))
	change(edited)
	must(t, cluster.Patch(t.Context(), edited, patch, client.FieldOwner("kubectl-edit")))
}

// deleteFromGarden returns when the object is gone.
func (s *seed) deleteFromGarden(object client.Object) {
	s.t.Helper()
	must(s.t, client.IgnoreNotFound(s.Garden.Delete(s.t.Context(), object)))
	eventually(s.t, object.GetName()+" is gone", func() bool {
		return apierrors.IsNotFound(s.Garden.Get(s.t.Context(), client.ObjectKeyFromObject(object), object))
	})
}

// eventually fails the test unless the condition comes to hold.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	must(t, sandbox.Eventually(t.Context(), func() error {
		if !holds() {
			return fmt.Errorf("want that %s", what)
		}
		return nil
	}))
}

// tempFile returns the path of a new file with the given content.
func tempFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func lastLines(text string, n int) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
