# yaml-language-server: $schema=../imports.schema.json
# A seed cluster whose kubeconfig is in a Secret in the garden.
apiVersion: gardenlet.gardener.landscaper.gardener.cloud/v1alpha1
kind: Imports
seedKubeconfigSecret:
  name: ireland-kubeconfig # in the namespace garden, under the key kubeconfig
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
