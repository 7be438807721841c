# yaml-language-server: $schema=../../fleet.schema.json
apiVersion: gardenlet.gardener.landscaper.gardener.cloud/v1alpha1
kind: Fleet
defaults:
  deploymentConfiguration:
    image: {tag: v1.155.2}
  componentConfiguration:
    seedConfig:
      spec:
        provider: {type: aws, region: eu-west-1}
        networks: {pods: 100.96.0.0/11, services: 100.64.0.0/13}
        ingress:
          controller: {kind: nginx}
        dns:
          provider:
            type: aws-route53
            credentialsRef: &dns {apiVersion: v1, kind: Secret, namespace: garden, name: route53}
          internal: {type: aws-route53, domain: internal.example.com, credentialsRef: *dns}
waves:
- name: canary
  soak: 10m
  seeds:
  - context: staging
    imports:
      componentConfiguration:
        seedConfig:
          metadata: {name: canary}
          spec:
            ingress: {domain: ingress.canary.example.com}
- name: europe
  parallel: 2
  seeds:
  - file: seeds/eu-*.yaml
