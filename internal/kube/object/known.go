package object

import (
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	v1beta1constants "github.com/gardener/gardener/pkg/apis/core/v1beta1/constants"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	resourcesv1alpha1 "github.com/gardener/gardener/pkg/apis/resources/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The kinds that the job treats in a way of their own.
var (
	ConfigMapKind          = schema.GroupKind{Kind: "ConfigMap"}
	EventKind              = schema.GroupKind{Kind: "Event"}
	NamespaceKind          = schema.GroupKind{Kind: "Namespace"}
	PodKind                = schema.GroupKind{Kind: "Pod"}
	SecretKind             = schema.GroupKind{Kind: "Secret"}
	ServiceKind            = schema.GroupKind{Kind: "Service"}
	ServiceAccountKind     = schema.GroupKind{Kind: "ServiceAccount"}
	DeploymentKind         = schema.GroupKind{Group: appsv1.GroupName, Kind: "Deployment"}
	ReplicaSetKind         = schema.GroupKind{Group: appsv1.GroupName, Kind: "ReplicaSet"}
	CSRKind                = schema.GroupKind{Group: certificatesv1.GroupName, Kind: "CertificateSigningRequest"}
	LeaseKind              = schema.GroupKind{Group: coordinationv1.GroupName, Kind: "Lease"}
	DisruptionBudgetKind   = schema.GroupKind{Group: policyv1.GroupName, Kind: "PodDisruptionBudget"}
	RoleKind               = schema.GroupKind{Group: rbacv1.GroupName, Kind: "Role"}
	RoleBindingKind        = schema.GroupKind{Group: rbacv1.GroupName, Kind: "RoleBinding"}
	ClusterRoleKind        = schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRole"}
	ClusterRoleBindingKind = schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRoleBinding"}
	PriorityClassKind      = schema.GroupKind{Group: schedulingv1.GroupName, Kind: "PriorityClass"}
	NetworkPolicyKind      = schema.GroupKind{Group: networkingv1.GroupName, Kind: "NetworkPolicy"}
	VolumeClaimKind        = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	DefinitionKind         = schema.GroupKind{Group: apiextensionsv1.GroupName, Kind: "CustomResourceDefinition"}
	SeedKind               = schema.GroupKind{Group: gardencorev1beta1.GroupName, Kind: "Seed"}
	ShootKind              = schema.GroupKind{Group: gardencorev1beta1.GroupName, Kind: "Shoot"}
	ExtensionKind          = schema.GroupKind{Group: extensionsv1alpha1.SchemeGroupVersion.Group, Kind: "Extension"}
	ManagedResourceKind    = schema.GroupKind{Group: resourcesv1alpha1.SchemeGroupVersion.Group, Kind: "ManagedResource"}
)

// The objects that have the same name in every seed cluster.
var (
	GardenNamespace = Seed.Ref(NamespaceKind, "", v1beta1constants.GardenNamespace)
	Deployment      = Seed.Ref(DeploymentKind, v1beta1constants.GardenNamespace, v1beta1constants.DeploymentNameGardenlet)
	ReplicaSets     = Seed.Ref(ReplicaSetKind, v1beta1constants.GardenNamespace, "")
	Pods            = Seed.Ref(PodKind, v1beta1constants.GardenNamespace, "")
	Inventory       = Seed.Ref(ConfigMapKind, v1beta1constants.GardenNamespace, Manager)
	// PreviousKubeconfig is the way back while the gardenlet moves to a new address of the garden.
	PreviousKubeconfig = Seed.Ref(SecretKind, v1beta1constants.GardenNamespace, Manager+"-previous-kubeconfig")
	BackupBuckets      = Garden.Ref(schema.GroupKind{Group: gardencorev1beta1.GroupName, Kind: "BackupBucket"}, "", "")
	Lock               = Seed.Ref(LeaseKind, metav1.NamespaceSystem, Manager)
)

// GardenletLabels select the gardenlet's ReplicaSets and pods, whoever deployed them.
var GardenletLabels = map[string]string{
	v1beta1constants.LabelApp:  v1beta1constants.LabelGardener,
	v1beta1constants.LabelRole: v1beta1constants.DeploymentNameGardenlet,
}

// SeedNamed is the garden's Seed object.
func SeedNamed(name string) Ref { return Garden.Ref(SeedKind, "", name) }

// SeedLease is the Lease that the seed's gardenlet renews in the garden.
func SeedLease(seedName string) Ref {
	return Garden.Ref(LeaseKind, gardencorev1beta1.GardenerSeedLeaseNamespace, seedName)
}
