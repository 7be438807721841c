# In the garden, beside garden.yaml: shoot. The job is then the Shoot's administrator, and needs no seed.yaml.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: garden, name: landscaper-gardenlet-shoot}
rules:
- apiGroups: [core.gardener.cloud]
  resources: [shoots]
  verbs: [get, list, watch]
- apiGroups: [core.gardener.cloud]
  resources: [shoots/adminkubeconfig]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: garden, name: landscaper-gardenlet-shoot}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: landscaper-gardenlet-shoot}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet}]
