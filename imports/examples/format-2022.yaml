# yaml-language-server: $schema=../imports.schema.json
# The format of 2022 still loads, with a warning for each field that Gardener has since renamed or dropped.
apiVersion: gardenlet.gardener.landscaper.gardener.cloud/v1alpha1
kind: Imports
deploymentConfiguration:
  vpa: true # ignored
seedBackupCredentials:
  accessKeyID: bm90LWEtcmVhbC1pZA==
componentConfiguration:
  apiVersion: gardenlet.config.gardener.cloud/v1alpha1
  kind: GardenletConfiguration
  gardenClientConnection:
    gardenClusterCACert: bm90LWEtcmVhbC1DQQ== # ignored
  seedConfig:
    metadata:
      name: ireland
    spec:
      secretRef: {namespace: garden, name: seed-ireland} # ignored
      provider: {type: aws, region: eu-west-1}
      networks: {pods: 100.96.0.0/11, services: 100.64.0.0/13}
      backup:
        provider: aws
        secretRef: {namespace: garden, name: backup-ireland} # becomes credentialsRef
      ingress:
        domain: ingress.ireland.example.com
        controller: {kind: nginx}
      dns:
        provider:
          type: aws-route53
          secretRef: {namespace: garden, name: route53} # becomes credentialsRef
        internal: # Gardener has come to require this
          type: aws-route53
          domain: internal.example.com
          credentialsRef: {apiVersion: v1, kind: Secret, namespace: garden, name: route53}
