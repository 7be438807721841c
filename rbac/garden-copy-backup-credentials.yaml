# In the garden, beside garden-shoot.yaml: shoot.copyBackupCredentials.
# If the binding points to a Secret outside the namespace garden, also grant get on that Secret.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: garden, name: landscaper-gardenlet-bindings}
rules:
- apiGroups: [security.gardener.cloud]
  resources: [credentialsbindings]
  verbs: [get]
- apiGroups: [core.gardener.cloud]
  resources: [secretbindings]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: garden, name: landscaper-gardenlet-bindings}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: landscaper-gardenlet-bindings}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: landscaper-gardenlet}]
