# In the seed cluster, beside seed.yaml: managedResources and extensions.
# The namespace must exist. For any other, repeat the Role and its binding, and add its name to the first rule.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: landscaper-gardenlet-add-ons}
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
metadata: {name: landscaper-gardenlet-add-ons}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: landscaper-gardenlet-add-ons}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: gardenlet-addons, name: landscaper-gardenlet-add-ons}
rules:
- apiGroups: [resources.gardener.cloud]
  resources: [managedresources]
  verbs: [get, list, watch, create, patch, delete]
# Handing the objects of a renamed ManagedResource to its successor.
- apiGroups: [resources.gardener.cloud]
  resources: [managedresources/status]
  verbs: [patch]
- apiGroups: [extensions.gardener.cloud]
  resources: [extensions]
  verbs: [get, list, watch, create, patch, delete]
# A ManagedResource's content.
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, watch, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: gardenlet-addons, name: landscaper-gardenlet-add-ons}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: landscaper-gardenlet-add-ons}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet}]
