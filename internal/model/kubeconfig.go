package model

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"strings"
	"time"

	gardenletconfigv1alpha1 "github.com/gardener/gardener/pkg/apis/config/gardenlet/v1alpha1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	"github.com/gardener/gardener/pkg/client/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/kubeconfig"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/once"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

// Server is an address, and whom to trust there.
type Server struct {
	Address  string
	CA       []byte
	Insecure bool
}

// ServerOf is the server of a client's configuration, whose CA must be loaded.
func ServerOf(config *rest.Config) Server {
	return Server{Address: config.Host, CA: config.CAData, Insecure: config.Insecure}
}

// Config is a client's configuration with no credentials.
func (s Server) Config() *rest.Config {
	return &rest.Config{Host: s.Address, TLSClientConfig: rest.TLSClientConfig{CAData: s.CA, Insecure: s.Insecure}}
}

// SameAddress allows for the ways to spell one.
func SameAddress(a, b string) bool {
	normal := func(address string) string {
		return strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(address), "https://"), "/"), ":443")
	}
	return normal(a) == normal(b)
}

// Kubeconfig is one of the gardenlet's for the garden.
type Kubeconfig struct {
	Content []byte
	// Config is nil if the content is unreadable, and Certificate is nil if it has none that works.
	Config      *rest.Config
	Certificate *x509.Certificate
}

// ParseKubeconfig reads as much as it can.
func ParseKubeconfig(content []byte) Kubeconfig {
	k := Kubeconfig{Content: content}
	if len(content) == 0 {
		return k
	}
	if config, err := kubeconfig.Parse(content); err == nil {
		k.Config = config
		if pair, err := tls.X509KeyPair(config.CertData, config.KeyData); err == nil {
			k.Certificate = pair.Leaf
		}
	}
	return k
}

// Fault says why the kubeconfig cannot work for a seed, or nothing if it may. An address, if given, must be its server.
func (k Kubeconfig) Fault(seedName, address string, now time.Time) string {
	switch {
	case len(k.Content) == 0:
		return "the gardenlet has no kubeconfig"
	case k.Certificate == nil:
		return "the gardenlet's kubeconfig is unreadable"
	case now.After(k.Certificate.NotAfter):
		return "the gardenlet's certificate expired at " + k.Certificate.NotAfter.UTC().Format(time.RFC3339)
	case address != "" && !SameAddress(address, k.Config.Host):
		return fmt.Sprintf("the garden's address changes from %s to %s", k.Config.Host, address)
	}
	if owner, isSeed := strings.CutPrefix(k.Certificate.Subject.CommonName, v1beta1constants.SeedUserNamePrefix); isSeed && owner != seedName {
		return "the gardenlet's certificate is that of seed " + owner
	}
	return ""
}

// KubeconfigOf is what a gardenlet with this configuration has stored. It is empty for one that stores none.
func (s *Snapshot) KubeconfigOf(configuration *gardenletconfigv1alpha1.GardenletConfiguration) Kubeconfig {
	if configuration == nil || configuration.GardenClientConnection.KubeconfigSecret == nil {
		return Kubeconfig{}
	}
	return s.KubeconfigIn(object.Seed.Secret(*configuration.GardenClientConnection.KubeconfigSecret))
}

// KubeconfigIn is the one that a Secret holds. It is parsed once, since checking a private key is slow.
func (s *Snapshot) KubeconfigIn(secret object.Ref) Kubeconfig {
	content := s.Live(secret).Data(kubernetes.KubeConfig)
	parsed, _ := once.Do(&s.kubeconfigs, string(content), func() (Kubeconfig, error) { return ParseKubeconfig(content), nil })
	return parsed
}

// CertificateExpiry is the running gardenlet's, or zero if that is unknown. The certificate outranks what the Seed says of it.
func (s *Snapshot) CertificateExpiry() time.Time {
	if certificate := s.KubeconfigOf(s.Running).Certificate; certificate != nil {
		return certificate.NotAfter
	}
	if seed := s.View.Seed; seed != nil && seed.Status.ClientCertificateExpirationTimestamp != nil {
		return seed.Status.ClientCertificateExpirationTimestamp.Time
	}
	return time.Time{}
}
