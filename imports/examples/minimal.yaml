# yaml-language-server: $schema=../imports.schema.json
# The least that describes a seed. Flags name the clusters, and a component descriptor the image.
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
