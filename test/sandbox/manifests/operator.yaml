# What gardener-operator puts into a garden.
apiVersion: v1
kind: Namespace
metadata:
  name: garden
  labels: {gardener.cloud/role: project, project.gardener.cloud/name: garden}
---
apiVersion: v1
kind: Namespace
metadata: {name: gardener-system-public}
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: kube-system, name: cluster-identity}
data: {cluster-identity: sandbox, origin: gardener-apiserver}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "gardener.cloud:system:seed-bootstrapper"}
rules:
- {apiGroups: [certificates.k8s.io], resources: [certificatesigningrequests], verbs: [create, get]}
- {apiGroups: [certificates.k8s.io], resources: [certificatesigningrequests/seedclient], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "gardener.cloud:system:seed-bootstrapper"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "gardener.cloud:system:seed-bootstrapper"}
subjects: [{kind: Group, name: "system:bootstrappers"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "gardener.cloud:system:read-global-resources"}
rules:
- apiGroups: [core.gardener.cloud]
  resources: [cloudprofiles, controllerregistrations, exposureclasses, seeds]
  verbs: [get, list, watch]
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "gardener.cloud:system:read-global-resources"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "gardener.cloud:system:read-global-resources"}
subjects: [{kind: Group, name: "system:authenticated"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: kube-system, name: "gardener.cloud:system:read-cluster-identity-configmap"}
rules:
- {apiGroups: [""], resources: [configmaps], resourceNames: [cluster-identity], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: kube-system, name: "gardener.cloud:system:read-cluster-identity-configmap"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "gardener.cloud:system:read-cluster-identity-configmap"}
subjects: [{kind: Group, name: "system:authenticated"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: gardener-system-public, name: "gardener.cloud:system:read-gardener-system-public"}
rules:
- {apiGroups: [""], resources: [configmaps], resourceNames: [gardener-info, kube-root-ca.crt], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: gardener-system-public, name: "gardener.cloud:system:read-gardener-system-public"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "gardener.cloud:system:read-gardener-system-public"}
subjects: [{kind: Group, name: "system:authenticated"}]
---
apiVersion: v1
kind: Service
metadata: {namespace: kube-system, name: gardener-apiserver}
spec: {type: ExternalName, externalName: localhost}
---
apiVersion: v1
kind: Secret
metadata:
  namespace: garden
  name: global-monitoring
  labels: {gardener.cloud/role: global-monitoring}
stringData: {username: admin, password: example, auth: "admin:example"}
