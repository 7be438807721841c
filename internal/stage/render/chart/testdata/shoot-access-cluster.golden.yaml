---
apiVersion: v1
automountServiceAccountToken: false
kind: ServiceAccount
metadata:
  name: "no"
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: |-
    shoot-access:audit:clusterrole:a: {{ b }}
    - c
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: |-
    a: {{ b }}
    - c
subjects:
- kind: ServiceAccount
  name: "no"
  namespace: kube-system
