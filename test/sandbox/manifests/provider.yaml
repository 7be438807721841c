# What an administrator adds to a garden for the provider type `local`, whose controller the package cloud plays.
apiVersion: v1
kind: Secret
metadata: {namespace: garden, name: dns}
stringData: {token: example}
---
apiVersion: core.gardener.cloud/v1beta1
kind: ControllerRegistration
metadata: {name: provider-local}
spec:
  deployment:
    deploymentRefs: [{name: provider-local}]
  resources:
  - {type: local, kind: BackupBucket}
  - {type: local, kind: BackupEntry}
  - {type: local, kind: ControlPlane}
  - {type: local, kind: DNSRecord}
  - {type: local, kind: Infrastructure}
  - {type: local, kind: Network}
  - {type: local, kind: OperatingSystemConfig}
  - {type: local, kind: Worker}
---
apiVersion: core.gardener.cloud/v1beta1
kind: CloudProfile
metadata: {name: local}
spec:
  type: local
  regions:
  - name: local
    zones: [{name: local-a}, {name: local-b}, {name: local-c}]
  kubernetes:
    versions: [{version: 1.37.2}, {version: 1.33.5}]
  machineTypes:
  - {name: local, cpu: "8", gpu: "0", memory: 32Gi, architecture: amd64}
  machineImages:
  - name: local
    versions:
    - version: 1.0.0
      architectures: [amd64]
      cri: [{name: containerd}]
---
apiVersion: core.gardener.cloud/v1beta1
kind: Project
metadata: {name: garden}
spec: {namespace: garden}
