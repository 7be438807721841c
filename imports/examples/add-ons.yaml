# yaml-language-server: $schema=../imports.schema.json
# A seed with ManagedResources and an Extension.
apiVersion: gardenlet.gardener.landscaper.gardener.cloud/v1alpha1
kind: Imports
componentConfiguration:
  seedConfig:
    metadata:
      name: ireland
    spec:
      provider: {type: aws, region: eu-west-1}
      networks: {pods: 100.96.0.0/11, services: 100.64.0.0/13}
      ingress:
        domain: ingress.ireland.example.com
        controller: {kind: nginx}
      dns:
        provider:
          type: aws-route53
          credentialsRef: {apiVersion: v1, kind: Secret, namespace: garden, name: route53}
        internal:
          type: aws-route53
          domain: internal.example.com
          credentialsRef: {apiVersion: v1, kind: Secret, namespace: garden, name: route53}
managedResources:
- name: storage
  manifests:
  - apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {name: fast}
    provisioner: ebs.csi.aws.com
    parameters: {type: gp3, iops: "6000"}
  keepObjects: true # the StorageClass outlives the add-on
extensions:
- type: audit-log
  providerConfig:
    apiVersion: audit.example.com/v1
    kind: AuditConfig
    retentionDays: 30
  timeout: 5m
  lifecycle: {delete: Last} # after the ManagedResources
