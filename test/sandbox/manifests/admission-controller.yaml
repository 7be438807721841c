apiVersion: admissioncontroller.config.gardener.cloud/v1alpha1
kind: AdmissionControllerConfiguration
gardenClientConnection: {kubeconfig: kubeconfig, qps: 1000, burst: 1000}
logLevel: info
logFormat: text
server:
  webhooks: {bindAddress: 127.0.0.1, port: %s, tls: {serverCertDir: admission-controller}}
  healthProbes: {bindAddress: 127.0.0.1, port: %s}
  metrics: {bindAddress: 127.0.0.1, port: %s}
