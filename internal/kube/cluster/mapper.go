package cluster

import (
	"net/http"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"github.com/gardener/gardener/pkg/client/kubernetes"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// scheme has every kind that the job reads into a Go type. Add-ons and chart objects stay unstructured.
var scheme = kubernetes.GardenScheme

// knownKinds spare a run the round trips of discovery. A kind that is missing here still works, through discovery.
var knownKinds = []struct {
	groupVersion        schema.GroupVersion
	namespaced, unbound []string
}{
	{gv("", "v1"), []string{"ConfigMap", "Event", "PersistentVolumeClaim", "Pod", "Secret", "Service", "ServiceAccount"}, []string{"Namespace", "Node"}},
	{gv("apiextensions.k8s.io", "v1"), nil, []string{"CustomResourceDefinition"}},
	{gv("apps", "v1"), []string{"DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"}, nil},
	{gv("batch", "v1"), []string{"CronJob", "Job"}, nil},
	{gv("authentication.k8s.io", "v1"), nil, []string{"SelfSubjectReview"}},
	{gv("authorization.k8s.io", "v1"), nil, []string{"SelfSubjectAccessReview"}},
	{gv("certificates.k8s.io", "v1"), nil, []string{"CertificateSigningRequest"}},
	{gv("coordination.k8s.io", "v1"), []string{"Lease"}, nil},
	{gv("networking.k8s.io", "v1"), []string{"NetworkPolicy"}, nil},
	{gv("policy", "v1"), []string{"PodDisruptionBudget"}, nil},
	{gv("rbac.authorization.k8s.io", "v1"), []string{"Role", "RoleBinding"}, []string{"ClusterRole", "ClusterRoleBinding"}},
	{gv("scheduling.k8s.io", "v1"), nil, []string{"PriorityClass"}},
	{gardencorev1beta1.SchemeGroupVersion, []string{"BackupEntry", "SecretBinding", "Shoot"},
		[]string{"BackupBucket", "ControllerInstallation", "Seed"}},
	{extensionsv1alpha1.SchemeGroupVersion, []string{"Extension"}, []string{"Cluster"}},
	{gv("operator.gardener.cloud", "v1alpha1"), nil, []string{"Garden"}},
	{gv("resources.gardener.cloud", "v1alpha1"), []string{"ManagedResource"}, nil},
	{gv("security.gardener.cloud", "v1alpha1"), []string{"CredentialsBinding", "WorkloadIdentity"}, nil},
	{gv("seedmanagement.gardener.cloud", "v1alpha1"), []string{"Gardenlet", "ManagedSeed"}, nil},
}

func gv(group, version string) schema.GroupVersion {
	return schema.GroupVersion{Group: group, Version: version}
}

func newMapper(config *rest.Config, httpClient *http.Client) (meta.RESTMapper, error) {
	discovered, err := apiutil.NewDynamicRESTMapper(config, httpClient)
	if err != nil {
		return nil, err
	}
	var versions []schema.GroupVersion
	for _, known := range knownKinds {
		versions = append(versions, known.groupVersion)
	}
	static := meta.NewDefaultRESTMapper(versions)
	for _, known := range knownKinds {
		for _, kind := range known.namespaced {
			static.Add(known.groupVersion.WithKind(kind), meta.RESTScopeNamespace)
		}
		for _, kind := range known.unbound {
			static.Add(known.groupVersion.WithKind(kind), meta.RESTScopeRoot)
		}
	}
	return mapper{RESTMapper: discovered, static: static}, nil
}

// mapper asks the server only about kinds that it does not know.
type mapper struct {
	meta.RESTMapper

	static meta.RESTMapper
}

func (m mapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	if mapping, err := m.static.RESTMapping(kind, versions...); err == nil {
		return mapping, nil
	}
	return m.RESTMapper.RESTMapping(kind, versions...)
}
