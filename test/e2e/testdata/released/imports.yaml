# The imports for which the released version wrote the other files in this folder. Never change any of them.
apiVersion: gardenlet.gardener.landscaper.gardener.cloud/v1alpha1
kind: Imports
componentConfiguration:
  seedConfig:
    metadata:
      name: eu-released
      labels: {tier: gold}
      annotations: {owner: platform}
    spec:
      provider: {type: local, region: local}
      networks: {nodes: 10.240.0.0/16, pods: 10.241.0.0/16, services: 10.0.0.0/24}
      ingress: {domain: ingress.eu-released.example.com, controller: {kind: nginx}}
      taints: [{key: seed.gardener.cloud/protected}]
      settings: {scheduling: {visible: false}}
      backup:
        provider: local
        credentialsRef: {apiVersion: v1, kind: Secret, namespace: garden, name: backup-eu-released}
      dns:
        provider:
          type: local
          credentialsRef: &dns {apiVersion: v1, kind: Secret, namespace: garden, name: dns}
        internal: {type: local, domain: internal.example.com, credentialsRef: *dns}
deploymentConfiguration:
  image: {repository: registry.example.com/gardener/gardenlet, tag: v1.155.2}
  env: [{name: GOGC, value: "50"}]
seedBackupCredentials:
  stringData: {bucket-key: example}
imageVectorOverwrite:
  images:
  - {name: pause-container, repository: mirror.example.com/pause, tag: "3.9"}
managedResources:
- name: settings
  manifests:
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: settings}, data: {tier: gold}}
extensions:
- {type: vault, name: a, providerConfig: {size: 1}}
