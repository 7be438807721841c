# Format 1 as releases have stored it in seed clusters. Never change this file: a new format gets a file of its own.
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: garden
  name: landscaper-gardenlet
  labels:
    gardenlet.gardener.landscaper.gardener.cloud/seed: eu-1
data:
  formatVersion: "1"
  inventory.json: |-
    {
     "seed": "eu-1",
     "garden": "landscape-live",
     "objects": [
      {
       "cluster": "garden",
       "kind": "Secret",
       "namespace": "garden",
       "name": "backup-eu-1"
      },
      {
       "cluster": "seed",
       "group": "rbac.authorization.k8s.io",
       "kind": "ClusterRole",
       "name": "gardener.cloud:system:gardenlet"
      },
      {
       "cluster": "seed",
       "kind": "Secret",
       "namespace": "garden",
       "name": "gardenlet-kubeconfig",
       "unlabelled": true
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
