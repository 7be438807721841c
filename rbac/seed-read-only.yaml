# In the seed cluster: plan, status and check. It reads Secrets, so it is not for everyone. See docs/permissions.md.
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: kube-system, name: landscaper-gardenlet-read-only}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: landscaper-gardenlet-read-only}
rules:
- apiGroups: [""]
  resources: [namespaces]
  resourceNames: [garden, kube-system]
  verbs: [get]
# The check networks.
- apiGroups: [""]
  resources: [nodes, pods, services]
  verbs: [list]
# plan --delete.
- apiGroups: [apiextensions.k8s.io, resources.gardener.cloud]
  resources: [customresourcedefinitions, managedresources]
  verbs: [list]
# Whether this cluster also runs the garden.
- apiGroups: [operator.gardener.cloud]
  resources: [gardens]
  verbs: [list]
- apiGroups: [scheduling.k8s.io]
  resources: [priorityclasses]
  resourceNames: [gardener-system-critical]
  verbs: [get]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles, clusterrolebindings]
  resourceNames:
  - gardener.cloud:system:gardenlet
  - gardener.cloud:system:gardenlet:apiserver-sni
  - gardener.cloud:system:gardenlet:managed-istio
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: landscaper-gardenlet-read-only}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: landscaper-gardenlet-read-only}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet-read-only}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: garden, name: landscaper-gardenlet-read-only}
rules:
- apiGroups: [""]
  resources: [configmaps, serviceaccounts, services]
  verbs: [get]
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list]
- apiGroups: [apps]
  resources: [deployments]
  resourceNames: [gardenlet]
  verbs: [get]
- apiGroups: [apps]
  resources: [replicasets]
  verbs: [list]
- apiGroups: [""]
  resources: [pods]
  verbs: [list]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  resourceNames: [gardenlet]
  verbs: [get]
- apiGroups: [networking.k8s.io]
  resources: [networkpolicies]
  resourceNames: [allow-all-egress-from-gardenlet]
  verbs: [get]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles, rolebindings]
  resourceNames:
  - gardener.cloud:system:gardenlet
  verbs: [get]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get]
# The check quota.
- apiGroups: [""]
  resources: [resourcequotas]
  verbs: [list]
# plan --delete: what the gardenlet leaves behind, and what may still use it.
- apiGroups: ["", apps, batch, coordination.k8s.io, networking.k8s.io]
  resources: [configmaps, leases, networkpolicies, persistentvolumeclaims, deployments, statefulsets, daemonsets, jobs, cronjobs]
  verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: garden, name: landscaper-gardenlet-read-only}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: landscaper-gardenlet-read-only}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet-read-only}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: kube-system, name: landscaper-gardenlet-read-only}
rules:
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [cluster-identity, shoot-info]
  verbs: [get]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [landscaper-gardenlet]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: kube-system, name: landscaper-gardenlet-read-only}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: landscaper-gardenlet-read-only}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet-read-only}]
