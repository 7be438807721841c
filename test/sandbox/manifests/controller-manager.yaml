apiVersion: controllermanager.config.gardener.cloud/v1alpha1
kind: ControllerManagerConfiguration
gardenClientConnection: {kubeconfig: kubeconfig, qps: 1000, burst: 1000}
leaderElection: {leaderElect: false}
logLevel: error
logFormat: text
server:
  healthProbes: {bindAddress: 127.0.0.1, port: %s}
  metrics: {bindAddress: 127.0.0.1, port: %s}
controllers:
  # A gardenlet sets these two controllers' conditions to Progressing, and only their next period, by default 30 s, mends
  # that. The period is their timeout too, so it cannot be much shorter.
  seedExtensionsCheck: {syncPeriod: 500ms, concurrentSyncs: 20}
  seedBackupBucketsCheck: {syncPeriod: 500ms, concurrentSyncs: 20}
