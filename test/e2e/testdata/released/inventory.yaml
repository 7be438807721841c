apiVersion: v1
data:
  formatVersion: "1"
  inventory.json: |-
    {
     "seed": "eu-released",
     "garden": "sandbox",
     "objects": [
      {
       "cluster": "garden",
       "kind": "Secret",
       "namespace": "garden",
       "name": "backup-eu-released"
      },
      {
       "cluster": "seed",
       "group": "rbac.authorization.k8s.io",
       "kind": "ClusterRole",
       "name": "gardener.cloud:system:gardenlet"
      },
      {
       "cluster": "seed",
       "group": "rbac.authorization.k8s.io",
       "kind": "ClusterRole",
       "name": "gardener.cloud:system:gardenlet:apiserver-sni"
      },
      {
       "cluster": "seed",
       "group": "rbac.authorization.k8s.io",
       "kind": "ClusterRole",
       "name": "gardener.cloud:system:gardenlet:managed-istio"
      },
      {
       "cluster": "seed",
       "group": "rbac.authorization.k8s.io",
       "kind": "ClusterRoleBinding",
       "name": "gardener.cloud:system:gardenlet"
      },
      {
       "cluster": "seed",
       "group": "rbac.authorization.k8s.io",
       "kind": "ClusterRoleBinding",
       "name": "gardener.cloud:system:gardenlet:apiserver-sni"
      },
      {
       "cluster": "seed",
       "group": "rbac.authorization.k8s.io",
       "kind": "ClusterRoleBinding",
       "name": "gardener.cloud:system:gardenlet:managed-istio"
      },
      {
       "cluster": "seed",
       "kind": "ConfigMap",
       "namespace": "garden",
       "name": "gardenlet-configmap-9c0f795b"
      },
      {
       "cluster": "seed",
       "kind": "ConfigMap",
       "namespace": "garden",
       "name": "gardenlet-imagevector-overwrite-3c8d0a91"
      },
      {
       "cluster": "seed",
       "group": "apps",
       "kind": "Deployment",
       "namespace": "garden",
       "name": "gardenlet"
      },
      {
       "cluster": "seed",
       "group": "extensions.gardener.cloud",
       "kind": "Extension",
       "namespace": "gardenlet-addons",
       "name": "a"
      },
      {
       "cluster": "seed",
       "group": "coordination.k8s.io",
       "kind": "Lease",
       "namespace": "garden",
       "name": "gardenlet-leader-election",
       "unlabelled": true
      },
      {
       "cluster": "seed",
       "group": "resources.gardener.cloud",
       "kind": "ManagedResource",
       "namespace": "gardenlet-addons",
       "name": "settings"
      },
      {
       "cluster": "seed",
       "kind": "Namespace",
       "name": "garden"
      },
      {
       "cluster": "seed",
       "kind": "Namespace",
       "name": "gardenlet-addons"
      },
      {
       "cluster": "seed",
       "group": "networking.k8s.io",
       "kind": "NetworkPolicy",
       "namespace": "garden",
       "name": "allow-all-egress-from-gardenlet"
      },
      {
       "cluster": "seed",
       "group": "policy",
       "kind": "PodDisruptionBudget",
       "namespace": "garden",
       "name": "gardenlet"
      },
      {
       "cluster": "seed",
       "group": "scheduling.k8s.io",
       "kind": "PriorityClass",
       "name": "gardener-system-critical"
      },
      {
       "cluster": "seed",
       "group": "rbac.authorization.k8s.io",
       "kind": "Role",
       "namespace": "garden",
       "name": "gardener.cloud:system:gardenlet"
      },
      {
       "cluster": "seed",
       "group": "rbac.authorization.k8s.io",
       "kind": "RoleBinding",
       "namespace": "garden",
       "name": "gardener.cloud:system:gardenlet"
      },
      {
       "cluster": "seed",
       "kind": "Secret",
       "namespace": "garden",
       "name": "gardenlet-kubeconfig",
       "unlabelled": true
      },
      {
       "cluster": "seed",
       "kind": "Secret",
       "namespace": "gardenlet-addons",
       "name": "managedresource-settings-2050b70a"
      },
      {
       "cluster": "seed",
       "kind": "Service",
       "namespace": "garden",
       "name": "gardenlet"
      },
      {
       "cluster": "seed",
       "kind": "ServiceAccount",
       "namespace": "garden",
       "name": "gardenlet"
      }
     ],
     "claims": {
      "labels": [
       "tier"
      ],
      "annotations": [
       "owner"
      ],
      "taints": [
       "seed.gardener.cloud/protected"
      ],
      "invisible": true
     }
    }
kind: ConfigMap
metadata:
  labels:
    gardenlet.gardener.landscaper.gardener.cloud/seed: eu-released
  name: landscaper-gardenlet
  namespace: garden
