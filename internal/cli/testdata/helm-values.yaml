USER-SUPPLIED VALUES:
replicaCount: 3
image: {repository: oci.example.com/gardenlet, tag: v1.155.2, pullPolicy: Always}
podLabels: {team: "no"}
env:
- {name: GOGC, value: "50"}
invalidateServiceAccountToken: false
nodeToleration: {defaultNotReadyTolerationSeconds: 90}
imageVectorOverwrite: |
  images:
  - {name: pause-container, repository: oci.example.com/pause, tag: "3.10"}
config:
  logLevel: debug
  server:
    healthProbes: {enable: true, port: 2800}
  gardenClientConnection:
    bootstrapKubeconfig:
      secretRef: {namespace: garden, name: first-contact}
    kubeconfigSecret: {namespace: garden, name: gardenlet-kubeconfig}
  seedConfig:
    metadata: {name: ireland}
    spec:
      provider: {type: aws, region: eu-west-1, zones: [a, b]}
      networks: {pods: 100.96.0.0/11, services: 100.64.0.0/13}
      ingress: {domain: ingress.ireland.example.com, controller: {kind: nginx}}
      dns:
        provider:
          type: aws-route53
          credentialsRef: &dns {apiVersion: v1, kind: Secret, namespace: garden, name: route53}
        internal: {type: aws-route53, domain: internal.example.com, credentialsRef: *dns}
