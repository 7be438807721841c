//go:build long

package sandbox_test

import (
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	authenticationv1 "k8s.io/api/authentication/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/proxy"
)

// Every "nothing was written" in the end-to-end tests rests on these.

func TestProxyTellsWritesFromTheRest(t *testing.T) {
	ctx, s := t.Context(), lease(t)
	for _, encoding := range []string{"application/json", "application/vnd.kubernetes.protobuf"} {
		earlier, job := len(s.Traffic.Requests()), asJob(t, s.ClusterAccess, encoding)
		configMaps, leases, dryRun := job.CoreV1().ConfigMaps("default"), job.CoordinationV1().Leases("kube-system"), []string{"All"}
		configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "x"}}

		_, _ = configMaps.Create(ctx, configMap, metav1.CreateOptions{DryRun: dryRun})
		_, _ = configMaps.Create(ctx, configMap, metav1.CreateOptions{})
		_, _ = configMaps.Create(ctx, configMap, metav1.CreateOptions{})
		_, _ = configMaps.Get(ctx, "x", metav1.GetOptions{})
		_ = configMaps.Delete(ctx, "x", metav1.DeleteOptions{DryRun: dryRun})
		_ = configMaps.Delete(ctx, "x", metav1.DeleteOptions{})
		_, _ = leases.Create(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: "landscaper-gardenlet"}}, metav1.CreateOptions{})
		_ = leases.Delete(ctx, "landscaper-gardenlet", metav1.DeleteOptions{})
		_, _ = job.CoreV1().ServiceAccounts("default").CreateToken(ctx, "default", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})

		requests := s.Traffic.Requests()[earlier:]
		var kinds []proxy.Kind
		for _, r := range requests {
			kinds = append(kinds, r.Kind)
		}
		want := []proxy.Kind{proxy.DryRun, proxy.Write, proxy.Write, proxy.Read, proxy.DryRun, proxy.Write, proxy.Lock, proxy.Lock, proxy.Query}
		if diff := cmp.Diff(want, kinds); diff != "" {
			t.Errorf("%s: kinds (-want +got):\n%s", encoding, diff)
		}
		writes := []string{"seed: create configmaps/default/x", "seed: delete configmaps/default/x"}
		if diff := cmp.Diff(writes, requests.Writes().Strings()); diff != "" {
			t.Errorf("%s: writes (-want +got):\n%s", encoding, diff)
		}
	}
}

func TestProxyKeepsTheIdentity(t *testing.T) {
	ctx, s := t.Context(), lease(t)
	account, err := s.Garden.ServiceAccount(ctx, "garden", s.Name)
	must(t, err)
	far, err := s.Distant(s.GardenAccess, 50*time.Millisecond)
	must(t, err)
	for name, c := range map[string]struct {
		access sandbox.Access
		user   string
	}{
		"certificate": {s.GardenletAccess(time.Hour), "gardener.cloud:system:seed:" + s.Name},
		"token":       {account.Via(s.GardenAccess.Server), "system:serviceaccount:garden:" + s.Name},
		"relayed":     {far, "admin"},
		"expired":     {s.GardenletAccess(-time.Hour), ""},
		"foreign":     {s.ForeignGardenletAccess(), ""},
	} {
		review, err := asJob(t, c.access, "").AuthenticationV1().SelfSubjectReviews().
			Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
		if review.Status.UserInfo.Username != c.user || apierrors.IsUnauthorized(err) != (c.user == "") {
			t.Errorf("%s: got user %q and error %v, want user %q", name, review.Status.UserInfo.Username, err, c.user)
		}
	}
}

func TestProxyCutsConcurrentWritesAfterTheNth(t *testing.T) {
	ctx, s := t.Context(), lease(t)
	configMaps := asJob(t, s.ClusterAccess, "").CoreV1().ConfigMaps("default")
	s.Traffic.AfterWrite(3, func() { s.Traffic.Intercept(proxy.DropAll) })

	var writers sync.WaitGroup
	for range 10 {
		writers.Go(func() {
			_, _ = configMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "x-"}}, metav1.CreateOptions{})
		})
	}
	writers.Wait()

	objects, err := s.Cluster.Objects(ctx)
	must(t, err)
	if added := objects.Without(s.Cluster.Pristine()); len(added) != 1+3 {
		t.Errorf("want the node and three ConfigMaps, got %v", added.Keys())
	}
}

func asJob(t *testing.T, access sandbox.Access, encoding string) kubernetes.Interface {
	t.Helper()
	config := access.RESTConfig()
	config.UserAgent, config.ContentType = "landscaper-gardenlet/test", encoding
	job, err := kubernetes.NewForConfig(config)
	must(t, err)
	return job
}
