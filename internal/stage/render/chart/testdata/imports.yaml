# What the chart renders without loss, so that Helm's output is the right one.
imageVectorOverwrite: |
  images:
  - name: pause-container
    repository: registry.example.com/pause
    tag: "3.10"
deploymentConfiguration:
  replicaCount: 3
  podAnnotations: {note: "a: b"}
  env:
  - {name: FLAG, value: "true"}
componentConfiguration:
  logLevel: debug
  gardenClientConnection:
    gardenClusterAddress: https://garden.example.com:443
    bootstrapKubeconfig: {name: gardenlet-kubeconfig-bootstrap, namespace: garden}
    kubeconfigSecret: {name: gardenlet-kubeconfig, namespace: garden}
  controllers:
    shoot: {syncPeriod: 1h30m}
  nodeToleration: {defaultNotReadyTolerationSeconds: 30}
  featureGates: {Example: false}
  exposureClassHandlers:
  - name: public
    loadBalancerService:
      annotations: {proxy-protocol: "*"}
  seedConfig:
    metadata:
      name: eu-1
      annotations: {json: '{"a": [1, 2]}', flag: "no"}
    spec:
      provider: {type: local, region: local, zones: ["0", "1"]}
      networks: {pods: 10.241.0.0/16, services: 10.0.0.0/24}
