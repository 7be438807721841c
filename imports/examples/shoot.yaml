# yaml-language-server: $schema=../imports.schema.json
# A Shoot as the seed. It supplies the name, provider, zones, networks and ingress domain.
apiVersion: gardenlet.gardener.landscaper.gardener.cloud/v1alpha1
kind: Imports
shoot:
  name: ireland # in the namespace garden
  copyBackupCredentials: true # into the Secret garden/backup-ireland
componentConfiguration:
  seedConfig:
    spec:
      dns:
        provider:
          type: aws-route53
          credentialsRef: {apiVersion: v1, kind: Secret, namespace: garden, name: route53}
        internal:
          type: aws-route53
          domain: internal.example.com
          credentialsRef: {apiVersion: v1, kind: Secret, namespace: garden, name: route53}
