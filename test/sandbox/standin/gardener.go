package standin

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path"
	"sync"
	"time"

	"github.com/gardener/gardener/pkg/client/kubernetes"
	"github.com/gardener/gardener/pkg/gardenlet/bootstrappers"
	gardenletfeatures "github.com/gardener/gardener/pkg/gardenlet/features"
	secretsutils "github.com/gardener/gardener/pkg/utils/secrets"
	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/version"
	certificatesv1client "k8s.io/client-go/kubernetes/typed/certificates/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Gardener's code expects to be the one gardenlet of its process. These are the seams that it offers to tests.
func init() {
	gardenletfeatures.RegisterFeatureGates()
	bootstrappers.NewClientFromBytes = newBootstrapClient
	// Real keys for the seed's CAs cost a second of CPU for each install.
	secretsutils.GenerateKey = secretsutils.FakeGenerateKey
}

var currentVersion sync.Mutex

// verifyVersion runs the gardenlet's check against the garden's version.
func verifyVersion(ctx context.Context, garden client.Reader, gardenletVersion string) error {
	currentVersion.Lock()
	defer currentVersion.Unlock()
	bootstrappers.GetCurrentVersion = func() version.Info { return version.Info{GitVersion: gardenletVersion} }
	return bootstrappers.VerifyGardenerVersion(ctx, logr.Discard(), garden)
}

// restConfig loads a kubeconfig as the gardenlet does. An address off this machine fails without being dialled.
func restConfig(kubeconfig []byte) (*rest.Config, error) {
	config, err := kubernetes.RESTConfigFromKubeconfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	if host := server.Hostname(); host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return nil, fmt.Errorf("cannot reach %s: the sandbox connects to loopback only", config.Host)
	}
	config.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
	config.QPS, config.UserAgent = -1, userAgent
	return config, nil
}

func newBootstrapClient(kubeconfig []byte, options ...kubernetes.ConfigFunc) (kubernetes.Interface, error) {
	config, err := restConfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	certificates, err := certificatesv1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return patientTransport{next, certificates.CertificateSigningRequests()}
	})
	return kubernetes.NewWithConfig(append(options, kubernetes.WithRESTConfig(config), kubernetes.WithDisabledCachedClient())...)
}

// patientTransport holds the reading of a CertificateSigningRequest back until it is signed. Gardener looks once, too early,
// and then every 2 s, which would be most of the time that an install takes here.
type patientTransport struct {
	next     http.RoundTripper
	requests certificatesv1client.CertificateSigningRequestInterface
}

func (t patientTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if collection, name := path.Split(req.URL.Path); req.Method == http.MethodGet && path.Base(collection) == "certificatesigningrequests" {
		_ = wait.PollUntilContextTimeout(req.Context(), 25*time.Millisecond, time.Second, false, func(ctx context.Context) (bool, error) {
			csr, err := t.requests.Get(ctx, name, metav1.GetOptions{})
			return err == nil && len(csr.Status.Certificate) > 0, err
		})
	}
	return t.next.RoundTrip(req)
}
