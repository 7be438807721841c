# Imports as the component of 2022 took them. The test puts a seed's name in place of the capitals.
apiVersion: gardenlet.gardener.landscaper.gardener.cloud/v1alpha1
kind: Imports
componentConfiguration:
  apiVersion: gardenlet.config.gardener.cloud/v1alpha1
  kind: GardenletConfiguration
  seedConfig:
    metadata: {name: SEED}
    spec:
      provider: {type: local, region: local}
      networks: {pods: 10.241.0.0/16, services: 10.0.0.0/24}
      ingress: {domain: SEED.example.com, controller: {kind: nginx}}
      secretRef: {namespace: garden, name: kubeconfig-SEED}
      backup:
        provider: local
        secretRef: {namespace: garden, name: backup-SEED}
      dns:
        provider:
          type: local
          secretRef: {namespace: garden, name: dns}
        internal:
          type: local
          domain: internal.example.com
          credentialsRef: {apiVersion: v1, kind: Secret, namespace: garden, name: dns}
deploymentConfiguration: {replicaCount: 1, vpa: true}
seedBackupCredentials: {accessKey: bm90LWEta2V5}
imageVectorOverwrite:
  images:
  - {name: pause-container, repository: mirror.example.com/pause, tag: "3.9"}
componentImageVectorOverwrites: |
  components:
  - name: etcd-druid
    imageVectorOverwrite: |
      images:
      - {name: etcd-wrapper, repository: mirror.example.com/etcd-wrapper, tag: v0.6.0}
