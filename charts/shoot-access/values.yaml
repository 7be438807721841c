serviceAccount:
  # Required.
  name: ""
  namespace: kube-system
  # false binds a ServiceAccount that something else provides.
  create: true

role:
  # Required. The role must exist in the receiving cluster, as view, edit and admin do.
  name: ""
  # ClusterRole, or Role together with namespace.
  kind: ClusterRole
  # Limits the access to one namespace. Empty means the whole cluster.
  namespace: ""
