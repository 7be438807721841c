# In the seed cluster: reconcile, delete and rebootstrap. The namespace garden must exist. See docs/permissions.md.
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: kube-system, name: landscaper-gardenlet}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: landscaper-gardenlet}
rules:
- apiGroups: [""]
  resources: [namespaces]
  resourceNames: [garden, kube-system]
  verbs: [get]
# The check networks.
- apiGroups: [""]
  resources: [nodes, pods, services]
  verbs: [list]
# Whether this cluster also runs the garden.
- apiGroups: [operator.gardener.cloud]
  resources: [gardens]
  verbs: [list]
- apiGroups: [scheduling.k8s.io]
  resources: [priorityclasses]
  resourceNames: [gardener-system-critical]
  verbs: [get, create, patch, delete]
# Whoever may write the gardenlet's roles can become an administrator of this cluster.
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles]
  resourceNames:
  - gardener.cloud:system:gardenlet
  - gardener.cloud:system:gardenlet:apiserver-sni
  - gardener.cloud:system:gardenlet:managed-istio
  verbs: [get, create, patch, delete, bind, escalate]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterrolebindings]
  resourceNames:
  - gardener.cloud:system:gardenlet
  - gardener.cloud:system:gardenlet:apiserver-sni
  - gardener.cloud:system:gardenlet:managed-istio
  verbs: [get, create, patch, delete]
# Deleting a Seed whose gardenlet failed before it had installed its kinds.
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [list, watch, create, patch, delete]
# Naming what holds a deletion, and telling a renamed add-on from a stale one.
- apiGroups: [resources.gardener.cloud]
  resources: [managedresources]
  verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: landscaper-gardenlet}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: landscaper-gardenlet}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: garden, name: landscaper-gardenlet}
rules:
- apiGroups: [""]
  resources: [configmaps, serviceaccounts, services]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [apps]
  resources: [deployments]
  resourceNames: [gardenlet]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  resourceNames: [gardenlet]
  verbs: [get, create, patch, delete]
- apiGroups: [networking.k8s.io]
  resources: [networkpolicies]
  resourceNames: [allow-all-egress-from-gardenlet]
  verbs: [get, create, patch, delete]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles]
  resourceNames:
  - gardener.cloud:system:gardenlet
  verbs: [get, create, patch, delete, bind, escalate]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [rolebindings]
  resourceNames:
  - gardener.cloud:system:gardenlet
  verbs: [get, create, patch, delete]
# The check quota.
- apiGroups: [""]
  resources: [resourcequotas]
  verbs: [list]
# What the gardenlet leaves behind, and what may still use it.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, list, delete]
- apiGroups: [networking.k8s.io]
  resources: [networkpolicies]
  verbs: [list, delete]
- apiGroups: ["", apps, batch]
  resources: [persistentvolumeclaims, deployments, statefulsets, daemonsets, jobs, cronjobs]
  verbs: [list]
# Following a rollout, and explaining one that fails.
- apiGroups: [apps]
  resources: [replicasets]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
- apiGroups: [""]
  resources: [events]
  verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: garden, name: landscaper-gardenlet}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: landscaper-gardenlet}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: kube-system, name: landscaper-gardenlet}
rules:
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [cluster-identity, shoot-info]
  verbs: [get]
# The lock. RBAC cannot limit a create to one name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [landscaper-gardenlet]
  verbs: [get, list, watch, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: kube-system, name: landscaper-gardenlet}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: landscaper-gardenlet}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet}]
