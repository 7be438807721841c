apiVersion: resourcemanager.config.gardener.cloud/v1alpha1
kind: ResourceManagerConfiguration
sourceClientConnection: {kubeconfig: source.kubeconfig, qps: 1000, burst: 1000}
targetClientConnection: {kubeconfig: target.kubeconfig, qps: 1000, burst: 1000}
leaderElection: {leaderElect: false}
logLevel: error
logFormat: text
server:
  webhooks: {bindAddress: 127.0.0.1, tls: {serverCertDir: .}}
  healthProbes: {bindAddress: 127.0.0.1}
  metrics: {bindAddress: 127.0.0.1}
controllers:
  health: {syncPeriod: 15s}
