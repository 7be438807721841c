package bootstrap

import (
	"slices"
	"strings"
	"testing"
	"time"

	bootstraputil "github.com/gardener/gardener/pkg/gardenlet/bootstrap/util"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/pki"
)

const here, there = "https://here.invalid", "https://there.invalid"

func kubeconfigFor(t *testing.T, server, seedName string, validity time.Duration) []byte {
	t.Helper()
	ca := pki.NewCA("garden")
	pair := ca.Client("gardener.cloud:system:seed:"+seedName, nil, validity)
	content, err := bootstraputil.CreateKubeconfigWithClientCertificate(
		&rest.Config{Host: server, TLSClientConfig: rest.TLSClientConfig{CAData: ca.Cert}}, pair.Key, pair.Cert)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func storedWith(kubeconfig, previous []byte) stored {
	ref := object.Seed.Ref(object.SecretKind, "garden", "gardenlet-kubeconfig")
	return readStored(ref, object.New(ref, "v1", &corev1.Secret{Data: map[string][]byte{"kubeconfig": kubeconfig, previousKey: previous}}), nil)
}

// With a fresh Lease no request is made. The end-to-end tests have the stale one.
func TestCauseOfDeath(t *testing.T) {
	s := &snapshot.Snapshot{}
	s.SeedName, s.Now = "eu-1", time.Now()
	s.Lease = &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{RenewTime: new(metav1.NowMicro())}}
	valid := kubeconfigFor(t, here, "eu-1", time.Hour)

	for name, c := range map[string]struct {
		kubeconfig    []byte
		address, want string
	}{
		"valid":                 {valid, "", ""},
		"at its address":        {valid, here, ""},
		"spelt in another way":  {valid, "HERE.invalid:443/", ""},
		"at another port":       {valid, here + ":8443", "address changes from " + here + " to " + here + ":8443"},
		"empty":                 {nil, "", "has no kubeconfig"},
		"cut short":             {valid[:len(valid)/2], "", "unreadable"},
		"expired":               {kubeconfigFor(t, here, "eu-1", -time.Hour), "", "expired at"},
		"copied from elsewhere": {kubeconfigFor(t, here, "eu-2", time.Hour), "", "that of seed eu-2"},
	} {
		got := storedWith(c.kubeconfig, nil).causeOfDeath(t.Context(), s, c.address)
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestFallback(t *testing.T) {
	proven, unproven := kubeconfigFor(t, here, "eu-1", time.Hour), kubeconfigFor(t, there, "eu-1", time.Hour)
	for name, c := range map[string]struct {
		stored stored
		server string
		want   []byte
	}{
		"the same address":          {storedWith(proven, nil), here, nil},
		"a move":                    {storedWith(proven, nil), there, proven},
		"a move from an expired":    {storedWith(kubeconfigFor(t, here, "eu-1", -time.Hour), nil), there, nil},
		"a move after a killed one": {storedWith(unproven, proven), "https://third.invalid", proven},
		"back after a killed move":  {storedWith(unproven, proven), here, nil},
	} {
		if got := c.stored.fallback(c.server); !slices.Equal(got, c.want) {
			t.Errorf("%s: not the expected kubeconfig, but %d bytes", name, len(got))
		}
	}
}

func TestWays(t *testing.T) {
	trusting := func(ca string) *rest.Config {
		return &rest.Config{Host: here, TLSClientConfig: rest.TLSClientConfig{CAData: []byte(ca)}}
	}
	for name, c := range map[string]struct {
		stored            *rest.Config
		jobAddress, jobCA string
		want              []string
	}{
		"no kubeconfig":                    {nil, there, "job", []string{"job"}},
		"the job has proven its CA there":  {trusting("own"), here, "job", []string{"job"}},
		"the job comes by another address": {trusting("own"), there, "job", []string{"own\njob", "job"}},
		"the job trusts the system's CAs":  {trusting("own"), there, "", []string{"own", ""}},
		"the gardenlet does":               {trusting(""), there, "job", []string{"", "job"}},
	} {
		var got []string
		for _, way := range (stored{config: c.stored}).ways(trusting(c.jobCA), c.jobAddress) {
			got = append(got, string(way.CAData))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got the CAs %q, want %q", name, got, c.want)
		}
	}
}
