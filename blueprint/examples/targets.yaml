# The seeds' clusters. Each Target names a Secret with the key kubeconfig, and so does the garden's import.
apiVersion: landscaper.gardener.cloud/v1alpha1
kind: Target
metadata:
  name: eu-1
spec:
  type: landscaper.gardener.cloud/kubernetes-cluster
  secretRef: {name: eu-1-kubeconfig, key: kubeconfig}
---
apiVersion: landscaper.gardener.cloud/v1alpha1
kind: Target
metadata:
  name: eu-2
spec:
  type: landscaper.gardener.cloud/kubernetes-cluster
  secretRef: {name: eu-2-kubeconfig, key: kubeconfig}
---
# The garden as a Target serves where no seed has one: with shoot, seedKubeconfigSecret or registerOnly.
apiVersion: landscaper.gardener.cloud/v1alpha1
kind: Target
metadata:
  name: garden
spec:
  type: landscaper.gardener.cloud/kubernetes-cluster
  secretRef: {name: garden-kubeconfig, key: kubeconfig}
