# In the seed cluster, beside seed-read-only.yaml: managedResources and extensions.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: landscaper-gardenlet-add-ons-read-only}
rules:
- apiGroups: [""]
  resources: [namespaces]
  resourceNames: [gardenlet-addons]
  verbs: [get]
# A hosted Shoot's Kubernetes version.
- apiGroups: [extensions.gardener.cloud]
  resources: [clusters]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: landscaper-gardenlet-add-ons-read-only}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: landscaper-gardenlet-add-ons-read-only}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet-read-only}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: gardenlet-addons, name: landscaper-gardenlet-add-ons-read-only}
rules:
- apiGroups: [resources.gardener.cloud]
  resources: [managedresources]
  verbs: [get]
- apiGroups: [extensions.gardener.cloud]
  resources: [extensions]
  verbs: [get, list]
- apiGroups: [""]
  resources: [secrets]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: gardenlet-addons, name: landscaper-gardenlet-add-ons-read-only}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: landscaper-gardenlet-add-ons-read-only}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet-read-only}]
