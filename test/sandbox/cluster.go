package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gardener/gardener/pkg/client/kubernetes"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/pki"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/process"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/proxy"
)

// Scheme has the types of the garden and of a seed.
var Scheme = runtime.NewScheme()

func init() {
	utilruntime.Must(kubernetes.AddGardenSchemeToScheme(Scheme))
	utilruntime.Must(kubernetes.AddSeedSchemeToScheme(Scheme))
}

// Cluster is a kube-apiserver with its kube-controller-manager. As a client it is an administrator, past any proxy.
type Cluster struct {
	client.WithWatch

	// URL is the API server's own address.
	URL string
	// CA signs the API server's certificate and those of its users.
	CA    *pki.CA
	Admin Access

	name, dir  string
	port       int
	processes  *process.Group
	frontProxy pki.Pair

	apiServerFlags               []string
	apiServer, controllerManager *process.Server
	// pristine is what a seed cluster held when it had started.
	pristine Objects
}

// startCluster starts the API server alone.
func (l *Landscape) startCluster(ctx context.Context, name string, flags ...string) (*Cluster, error) {
	port, err := process.FreePort()
	if err != nil {
		return nil, err
	}
	frontProxyCA := pki.NewCA(name + "-front-proxy")
	c := &Cluster{
		URL: "https://127.0.0.1:" + strconv.Itoa(port), CA: pki.NewCA(name), port: port,
		name: name, dir: filepath.Join(l.Processes.Dir, name), processes: l.Processes,
		frontProxy: frontProxyCA.Client("front-proxy", nil, pki.Year),
	}
	c.Admin = c.User("admin", user.SystemPrivilegedGroup)
	if c.WithWatch, err = client.NewWithWatch(c.Admin.RESTConfig(), client.Options{Scheme: Scheme}); err != nil {
		return nil, err
	}

	serving := c.CA.Server("gardener-apiserver.kube-system.svc")
	if err := writeFiles(c.dir, map[string][]byte{
		"ca.crt": c.CA.Cert, "ca.key": c.CA.Key, "tls.crt": serving.Cert, "tls.key": serving.Key,
		"front-proxy-ca.crt": frontProxyCA.Cert, "front-proxy.crt": c.frontProxy.Cert, "front-proxy.key": c.frontProxy.Key,
		"signing.key": pki.SigningKey(), "kubeconfig": []byte(c.Admin.Kubeconfig()),
	}); err != nil {
		return nil, err
	}
	if !slices.Contains(flags, authorizationFlag) {
		flags = append(flags, "--authorization-mode=RBAC")
	}
	c.apiServerFlags = append(flags,
		"--bind-address=127.0.0.1", "--secure-port="+strconv.Itoa(port), "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--etcd-servers="+l.etcdURL, "--etcd-prefix=/"+name, "--etcd-count-metric-poll-period=0",
		"--tls-cert-file=tls.crt", "--tls-private-key-file=tls.key", "--client-ca-file=ca.crt",
		"--enable-bootstrap-token-auth",
		"--service-account-issuer="+c.URL, "--service-account-key-file=signing.key", "--service-account-signing-key-file=signing.key",
		"--requestheader-client-ca-file=front-proxy-ca.crt", "--requestheader-allowed-names=front-proxy",
		"--requestheader-username-headers="+proxy.UserHeader, "--requestheader-group-headers="+proxy.GroupHeader,
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
		"--proxy-client-cert-file=front-proxy.crt", "--proxy-client-key-file=front-proxy.key",
		"--service-cluster-ip-range="+serviceNetwork, "--kubelet-preferred-address-types=ExternalIP",
		"--enable-priority-and-fairness=false", "--profiling=false", "--allow-privileged",
		// With no Lease of its own, an idle API server writes nothing.
		"--feature-gates=APIServerIdentity=false,UnknownVersionInteroperabilityProxy=false",
	)
	return c, c.StartAPIServer(ctx)
}

func (l *Landscape) startSeedCluster(ctx context.Context, name string, flags []string, controllers ...string) (*Cluster, error) {
	c, err := l.startCluster(ctx, name, flags...)
	if err == nil {
		err = c.startControllerManager(ctx, append(controllers, "deployment", "replicaset", "job")...)
	}
	if err == nil {
		err = c.notePristine(ctx)
	}
	if err == nil {
		return c, nil
	}
	if c != nil {
		c.stop()
	}
	return nil, fmt.Errorf("starting the cluster %s: %w", name, err)
}

// StartBareCluster starts an API server with no controller manager, as envtest does, until the lease ends. The access leads
// through a proxy that records the requests under name.
func (s *Seed) StartBareCluster(ctx context.Context, name string) (*Cluster, Access, error) {
	c, err := s.landscape.startCluster(ctx, name+"-"+s.Name)
	if c != nil {
		s.atRelease(c.StopAPIServer)
	}
	if err != nil {
		return nil, Access{}, err
	}
	front, err := s.Proxy(name, c)
	if err != nil {
		return nil, Access{}, err
	}
	return c, c.Admin.Via(front.URL), nil
}

// StopAPIServer kills the API server, as a crash would.
func (c *Cluster) StopAPIServer() {
	c.apiServer.Stop()
	c.apiServer = nil
}

// StartAPIServer starts the API server at its old address, unless it runs, and returns when it is ready.
func (c *Cluster) StartAPIServer(ctx context.Context) error {
	if c.apiServer != nil {
		return nil
	}
	admin, err := rest.HTTPClientFor(c.Admin.RESTConfig())
	if err != nil {
		return err
	}
	if c.apiServer, err = c.processes.Serve(c.dir, "kube-apiserver", c.apiServerFlags...); err != nil {
		return err
	}
	return c.apiServer.Await(ctx, answers(admin, c.URL+"/readyz"))
}

// RestartAPIServer is StopAPIServer and StartAPIServer. It takes some seconds.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	c.StopAPIServer()
	return c.StartAPIServer(ctx)
}

func (c *Cluster) startControllerManager(ctx context.Context, controllers ...string) (err error) {
	controllers = append(controllers,
		"namespace", "garbagecollector", "serviceaccount", "serviceaccount-token", "root-ca-cert-publisher", "clusterrole-aggregation")
	if c.controllerManager, err = c.processes.Serve(c.dir, "kube-controller-manager",
		"--kubeconfig=kubeconfig", "--controllers="+strings.Join(controllers, ","),
		"--leader-elect=false", "--secure-port=0", "--profiling=false", "--kube-api-qps=1000", "--kube-api-burst=1000",
		"--root-ca-file=ca.crt", "--service-account-private-key-file=signing.key",
		"--cluster-signing-cert-file=ca.crt", "--cluster-signing-key-file=ca.key",
	); err != nil {
		return err
	}
	return c.controllerManager.Await(ctx, func(ctx context.Context) error {
		var namespaces corev1.NamespaceList
		errs := []error{c.List(ctx, &namespaces)}
		for _, namespace := range namespaces.Items {
			errs = append(errs,
				c.Get(ctx, client.ObjectKey{Namespace: namespace.Name, Name: "kube-root-ca.crt"}, &corev1.ConfigMap{}),
				c.Get(ctx, client.ObjectKey{Namespace: namespace.Name, Name: "default"}, &corev1.ServiceAccount{}))
		}
		return errors.Join(errs...)
	})
}

func (c *Cluster) stop() {
	c.controllerManager.Stop()
	c.StopAPIServer()
}

// ApplyYAML applies the objects of a YAML stream, in order and server-side.
func (c *Cluster) ApplyYAML(ctx context.Context, manifests string) error {
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests))
	for {
		object := &unstructured.Unstructured{}
		if err := decoder.Decode(&object.Object); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if len(object.Object) == 0 {
			continue
		}
		err := c.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("sandbox"), client.ForceOwnership)
		if err != nil {
			return err
		}
	}
}

func writeFiles(dir string, files map[string][]byte) error {
	errs := []error{os.MkdirAll(dir, 0o700)}
	for name, content := range files {
		errs = append(errs, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	return errors.Join(errs...)
}
