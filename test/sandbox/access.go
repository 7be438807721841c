package sandbox

import (
	"context"
	"time"

	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/pki"
)

// Access is an address of a cluster, and credentials for it. Change a field to get a faulty one.
type Access struct {
	Server string
	// CA is what the client trusts, in PEM.
	CA          []byte
	Certificate pki.Pair
	Token       string
}

// Via returns the same credentials for another address of the cluster, such as a proxy's.
func (a Access) Via(server string) Access {
	a.Server = server
	return a
}

// Kubeconfig returns a kubeconfig that refers to no file.
func (a Access) Kubeconfig() string {
	const name = "sandbox"
	kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{name: {Server: a.Server, CertificateAuthorityData: a.CA}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{name: {
			ClientCertificateData: a.Certificate.Cert, ClientKeyData: a.Certificate.Key, Token: a.Token,
		}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
	utilruntime.Must(err)
	return string(kubeconfig)
}

// RESTConfig returns a configuration with no rate limit, whose requests no proxy counts.
func (a Access) RESTConfig() *rest.Config {
	return &rest.Config{
		Host:            a.Server,
		BearerToken:     a.Token,
		TLSClientConfig: rest.TLSClientConfig{CAData: a.CA, CertData: a.Certificate.Cert, KeyData: a.Certificate.Key},
		UserAgent:       "sandbox",
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
}

// User returns access as a user who has no rights until they are bound to the name or a group.
func (c *Cluster) User(name string, groups ...string) Access {
	return Access{Server: c.URL, CA: c.CA.Cert, Certificate: c.CA.Client(name, groups, pki.Year)}
}

// ServiceAccount returns access as a ServiceAccount, which it creates if need be.
func (c *Cluster) ServiceAccount(ctx context.Context, namespace, name string) (Access, error) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	if err := c.Create(ctx, account); client.IgnoreAlreadyExists(err) != nil {
		return Access{}, err
	}
	request := &authenticationv1.TokenRequest{}
	err := c.SubResource("token").Create(ctx, account, request)
	return Access{Server: c.URL, CA: c.CA.Cert, Token: request.Status.Token}, err
}

// GardenletAccess returns what a bootstrap would have given the seed's gardenlet. With a negative validity it has expired.
func (s *Seed) GardenletAccess(validity time.Duration) Access {
	return s.gardenletAccess(s.Garden.CA, validity)
}

// ForeignGardenletAccess is GardenletAccess with a certificate of an authority that the garden does not know.
func (s *Seed) ForeignGardenletAccess() Access {
	return s.gardenletAccess(pki.NewCA("foreign"), pki.Year)
}

func (s *Seed) gardenletAccess(signer *pki.CA, validity time.Duration) Access {
	certificate := signer.Client(v1beta1constants.SeedUserNamePrefix+s.Name, []string{v1beta1constants.SeedsGroup}, validity)
	return Access{Server: s.GardenAccess.Server, CA: s.Garden.CA.Cert, Certificate: certificate}
}
