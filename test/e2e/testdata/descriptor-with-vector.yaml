# Gardener's component and etcd-druid's, cut down to one image of each form that their release pipeline writes.
- meta: {schemaVersion: v2}
  component:
    name: github.com/gardener/gardener
    version: v1.155.9
    labels:
    - name: imagevector.gardener.cloud/images
      value:
        images:
        - {name: kube-apiserver, repository: registry.example.com/kubernetes/kube-apiserver}
    componentReferences:
    - name: etcd-druid
      componentName: github.com/gardener/etcd-druid
      version: v0.40.0
      labels:
      - name: imagevector.gardener.cloud/images
        value:
          images:
          - {name: etcd-druid, repository: registry.example.com/gardener/etcd-druid, tag: v0.40.0, resourceId: {name: etcd-druid}}
    resources:
    - name: gardenlet
      version: v1.155.9
      type: ociImage
      access: {type: ociRegistry, imageReference: "registry.example.com/gardener/gardenlet:v1.155.9"}
      labels:
      - {name: imagevector.gardener.cloud/name, value: gardenlet}
      - {name: imagevector.gardener.cloud/repository, value: registry.example.com/gardener/gardenlet}
    - name: metrics-server
      version: v0.9.0
      type: ociImage
      access: {type: ociRegistry, imageReference: "registry.example.com/kubernetes/metrics-server:v0.9.0"}
      digest: {hashAlgorithm: SHA-256, normalisationAlgorithm: ociArtifactDigest/v1, value: abababababababababababababababababababababababababababababababab}
      labels:
      - {name: imagevector.gardener.cloud/name, value: metrics-server}
      - {name: imagevector.gardener.cloud/repository, value: registry.example.com/kubernetes/metrics-server}
      - {name: imagevector.gardener.cloud/target-version, value: ">= 1.34"}
- meta: {schemaVersion: v2}
  component:
    name: github.com/gardener/etcd-druid
    version: v0.40.0
    componentReferences:
    - name: etcd-wrapper
      componentName: github.com/gardener/etcd-wrapper
      version: v0.9.0
      labels:
      - name: imagevector.gardener.cloud/images
        value:
          images:
          - {name: etcd-wrapper, repository: registry.example.com/gardener/etcd-wrapper, tag: v0.9.0}
