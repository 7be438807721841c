package object

import (
	appsv1 "k8s.io/api/apps/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The kinds of Kubernetes that the job treats in a way of their own.
var (
	ConfigMapKind          = schema.GroupKind{Kind: "ConfigMap"}
	NamespaceKind          = schema.GroupKind{Kind: "Namespace"}
	PodKind                = schema.GroupKind{Kind: "Pod"}
	SecretKind             = schema.GroupKind{Kind: "Secret"}
	ServiceKind            = schema.GroupKind{Kind: "Service"}
	ServiceAccountKind     = schema.GroupKind{Kind: "ServiceAccount"}
	VolumeClaimKind        = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	DefinitionKind         = schema.GroupKind{Group: apiextensionsv1.GroupName, Kind: "CustomResourceDefinition"}
	DeploymentKind         = schema.GroupKind{Group: appsv1.GroupName, Kind: "Deployment"}
	ReplicaSetKind         = schema.GroupKind{Group: appsv1.GroupName, Kind: "ReplicaSet"}
	CSRKind                = schema.GroupKind{Group: certificatesv1.GroupName, Kind: "CertificateSigningRequest"}
	LeaseKind              = schema.GroupKind{Group: coordinationv1.GroupName, Kind: "Lease"}
	NetworkPolicyKind      = schema.GroupKind{Group: networkingv1.GroupName, Kind: "NetworkPolicy"}
	DisruptionBudgetKind   = schema.GroupKind{Group: policyv1.GroupName, Kind: "PodDisruptionBudget"}
	RoleKind               = schema.GroupKind{Group: rbacv1.GroupName, Kind: "Role"}
	RoleBindingKind        = schema.GroupKind{Group: rbacv1.GroupName, Kind: "RoleBinding"}
	ClusterRoleKind        = schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRole"}
	ClusterRoleBindingKind = schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRoleBinding"}
	PriorityClassKind      = schema.GroupKind{Group: schedulingv1.GroupName, Kind: "PriorityClass"}
)
