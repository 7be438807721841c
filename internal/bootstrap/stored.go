package bootstrap

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/gardener/gardener/pkg/client/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/kubeconfig"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/progress"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

// previousKey is where earlier releases kept the way back: in the gardenlet's own Secret, from which it may drop the key.
const previousKey = "previous-kubeconfig"

// stored is the gardenlet's kubeconfig Secret.
type stored struct {
	ref                  object.Ref
	secret               *object.Object
	kubeconfig, previous []byte
	// config is nil if the kubeconfig is unreadable, and certificate is nil if it has none that works.
	config      *rest.Config
	certificate *x509.Certificate
}

func readStored(ref object.Ref, secret, previous *object.Object) stored {
	s := stored{ref: ref, secret: secret, kubeconfig: dataOf(secret, kubernetes.KubeConfig)}
	for _, content := range [][]byte{dataOf(secret, previousKey), dataOf(previous, kubernetes.KubeConfig)} {
		if len(content) > 0 {
			s.previous = content
		}
	}
	s.config, s.certificate = parse(s.kubeconfig)
	return s
}

func parse(content []byte) (*rest.Config, *x509.Certificate) {
	config, err := kubeconfig.Parse(content)
	if err != nil {
		return nil, nil
	}
	pair, err := tls.X509KeyPair(config.CertData, config.KeyData)
	if err != nil {
		return config, nil
	}
	return config, pair.Leaf
}

// hideCredentials keeps those of the gardenlet's kubeconfigs out of its log, when the job quotes that.
func hideCredentials(ctx context.Context, kubeconfigs ...[]byte) {
	for _, content := range kubeconfigs {
		if config, _ := parse(content); config != nil {
			progress.From(ctx).Hide(string(config.KeyData), config.BearerToken)
		}
	}
}

// ExpiryOf is when a kubeconfig's client certificate expires, or zero if it has none.
func ExpiryOf(content []byte) time.Time {
	if _, certificate := parse(content); certificate != nil {
		return certificate.NotAfter
	}
	return time.Time{}
}

// Expiry is when the running gardenlet's certificate expires, or zero if that is unknown. The certificate outranks what
// the Seed's status says of it.
func Expiry(s *snapshot.Snapshot) time.Time {
	if s.Running != nil && s.Running.GardenClientConnection.KubeconfigSecret != nil {
		secret := s.Live(object.Seed.Secret(*s.Running.GardenClientConnection.KubeconfigSecret))
		if expiry := ExpiryOf(dataOf(secret, kubernetes.KubeConfig)); !expiry.IsZero() {
			return expiry
		}
	}
	if s.Seed != nil && s.Seed.Status.ClientCertificateExpirationTimestamp != nil {
		return s.Seed.Status.ClientCertificateExpirationTimestamp.Time
	}
	return time.Time{}
}

// causeOfDeath says why the kubeconfig cannot work, or nothing if it may. An address, if given, must be its server.
func (s stored) causeOfDeath(ctx context.Context, snap *snapshot.Snapshot, address string) string {
	switch {
	case len(s.kubeconfig) == 0:
		return "the gardenlet has no kubeconfig"
	case s.certificate == nil:
		return "the gardenlet's kubeconfig is unreadable"
	case snap.Now.After(s.certificate.NotAfter):
		return "the gardenlet's certificate expired at " + s.certificate.NotAfter.UTC().Format(time.RFC3339)
	case address != "" && !sameServer(address, s.config.Host):
		return fmt.Sprintf("the garden's address changes from %s to %s", s.config.Host, address)
	}
	owner, isSeed := strings.CutPrefix(s.certificate.Subject.CommonName, v1beta1constants.SeedUserNamePrefix)
	if isSeed && owner != snap.SeedName {
		return "the gardenlet's certificate is that of seed " + owner
	}
	if snap.LeaseFresh() {
		return ""
	}
	if rejection := try(ctx, s.config); rejection != "" {
		return "the gardenlet's kubeconfig no longer works: " + rejection
	}
	return ""
}

// try says how the garden rejects a kubeconfig. Unreachable is not rejected: the gardenlet has another network than we.
func try(ctx context.Context, config *rest.Config) string {
	switch status, err := cluster.Probe(ctx, config); {
	case status == http.StatusUnauthorized:
		return config.Host + " rejects its certificate"
	case cluster.IsUntrusted(err):
		return fmt.Sprintf("it does not trust %s (%v)", config.Host, err)
	case err != nil:
		progress.From(ctx).Warnf("The gardenlet's kubeconfig cannot be tried from here: %v", err)
	}
	return ""
}

// ways describes the server to the gardenlet, the likeliest way first. Where the job reaches the garden by another address than
// the gardenlet does, the job's CA may not be that address's, so the gardenlet goes on trusting what it did.
func (s stored) ways(server *rest.Config, jobAddress string) []*rest.Config {
	if s.config == nil || sameServer(jobAddress, server.Host) {
		return []*rest.Config{server}
	}
	kept := &rest.Config{Host: server.Host, TLSClientConfig: rest.TLSClientConfig{CAData: s.config.CAData, Insecure: s.config.Insecure}}
	if len(kept.CAData) > 0 && !bytes.Contains(kept.CAData, server.CAData) {
		kept.CAData = slices.Concat(kept.CAData, []byte("\n"), server.CAData)
	}
	return []*rest.Config{kept, server}
}

// fallback is the kubeconfig to go back to if the gardenlet cannot reach this server, if there is one worth it.
func (s stored) fallback(server string) []byte {
	last := s.kubeconfig
	if s.previous != nil {
		last = s.previous // The stored one is itself unproven.
	}
	config, certificate := parse(last)
	if certificate != nil && time.Now().Before(certificate.NotAfter) && !sameServer(config.Host, server) {
		return last
	}
	return nil
}

func sameServer(a, b string) bool {
	normal := func(address string) string {
		return strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(address), "https://"), "/"), ":443")
	}
	return normal(a) == normal(b)
}
