---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    reference.resources.gardener.cloud/configmap-4fdedc4a: gardenlet-imagevector-overwrite-components-c480008e
    reference.resources.gardener.cloud/configmap-9777e84e: gardenlet-configmap-f4fda00f
    reference.resources.gardener.cloud/configmap-e04aa628: gardenlet-imagevector-overwrite-72cc0e7d
  labels:
    app: gardener
    chart: gardenlet-0.1.0
    heritage: Helm
    high-availability-config.resources.gardener.cloud/skip: "true"
    release: gardenlet
    role: gardenlet
  name: gardenlet
  namespace: garden
spec:
  replicas: 3
  revisionHistoryLimit: 2
  selector:
    matchLabels:
      app: gardener
      role: gardenlet
  template:
    metadata:
      annotations:
        note: 'a: b'
        prometheus.io/name: gardenlet
        prometheus.io/port: "2729"
        prometheus.io/scheme: http
        prometheus.io/scrape: "true"
        reference.resources.gardener.cloud/configmap-4fdedc4a: gardenlet-imagevector-overwrite-components-c480008e
        reference.resources.gardener.cloud/configmap-9777e84e: gardenlet-configmap-f4fda00f
        reference.resources.gardener.cloud/configmap-e04aa628: gardenlet-imagevector-overwrite-72cc0e7d
      labels:
        app: gardener
        chart: gardenlet-0.1.0
        heritage: Helm
        networking.resources.gardener.cloud/to-all-shoots-etcd-main-client-tcp-8080: allowed
        networking.resources.gardener.cloud/to-all-shoots-kube-apiserver-tcp-443: allowed
        networking.resources.gardener.cloud/to-all-shoots-prometheus-shoot-tcp-9090: allowed
        networking.resources.gardener.cloud/to-prometheus-aggregate-tcp-9090: allowed
        networking.resources.gardener.cloud/to-prometheus-cache-tcp-9090: allowed
        networking.resources.gardener.cloud/to-prometheus-seed-tcp-9090: allowed
        projected-token-mount.resources.gardener.cloud/skip: "true"
        release: gardenlet
        role: gardenlet
        seccompprofile.resources.gardener.cloud/skip: "true"
    spec:
      containers:
      - args:
        - --config=/etc/gardenlet/config/config.yaml
        env:
        - name: NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
        - name: IMAGEVECTOR_OVERWRITE
          value: /imagevector_overwrite/images_overwrite.yaml
        - name: IMAGEVECTOR_OVERWRITE_COMPONENTS
          value: /imagevector_overwrite_components/components.yaml
        - name: NODE
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        image: registry.example.com:5000/gardenlet:v1.155.2
        imagePullPolicy: IfNotPresent
        livenessProbe:
          httpGet:
            path: /healthz
            port: 2728
            scheme: HTTP
          initialDelaySeconds: 15
          timeoutSeconds: 5
        name: gardenlet
        readinessProbe:
          httpGet:
            path: /readyz
            port: 2728
            scheme: HTTP
          initialDelaySeconds: 10
          timeoutSeconds: 5
        resources:
          requests:
            cpu: 100m
            memory: 100Mi
        securityContext:
          allowPrivilegeEscalation: false
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        volumeMounts:
        - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
          name: kube-api-access-gardener
          readOnly: true
        - mountPath: /imagevector_overwrite
          name: gardenlet-imagevector-overwrite
          readOnly: true
        - mountPath: /imagevector_overwrite_components
          name: gardenlet-imagevector-overwrite-components
          readOnly: true
        - mountPath: /etc/gardenlet/config
          name: gardenlet-config
      imagePullSecrets:
      - name: mirror
      priorityClassName: gardener-system-critical
      securityContext:
        fsGroup: 65532
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: "no"
      tolerations:
      - effect: NoExecute
        key: node.kubernetes.io/not-ready
        operator: Exists
        tolerationSeconds: 30
      - effect: NoExecute
        key: node.kubernetes.io/unreachable
        operator: Exists
        tolerationSeconds: 60
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            app: gardener
            role: gardenlet
        matchLabelKeys:
        - pod-template-hash
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      - labelSelector:
          matchLabels:
            app: gardener
            role: gardenlet
        matchLabelKeys:
        - pod-template-hash
        maxSkew: 1
        minDomains: 2
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
      volumes:
      - name: kube-api-access-gardener
        projected:
          defaultMode: 420
          sources:
          - serviceAccountToken:
              expirationSeconds: 43200
              path: token
          - configMap:
              items:
              - key: ca.crt
                path: ca.crt
              name: kube-root-ca.crt
          - downwardAPI:
              items:
              - fieldRef:
                  apiVersion: v1
                  fieldPath: metadata.namespace
                path: namespace
      - configMap:
          name: gardenlet-imagevector-overwrite-72cc0e7d
        name: gardenlet-imagevector-overwrite
      - configMap:
          name: gardenlet-imagevector-overwrite-components-c480008e
        name: gardenlet-imagevector-overwrite-components
      - configMap:
          name: gardenlet-configmap-f4fda00f
        name: gardenlet-config
---
apiVersion: v1
data:
  config.yaml: |
    apiVersion: gardenlet.config.gardener.cloud/v1alpha1
    controllers:
      backupBucket:
        concurrentSyncs: 20
        syncJitterPeriod: 5m
      backupEntry:
        concurrentSyncs: 20
        syncJitterPeriod: 5m
      bastion:
        concurrentSyncs: 20
      gardenlet:
        syncPeriod: 1h
      managedSeed:
        concurrentSyncs: 5
        syncJitterPeriod: 5m
        syncPeriod: 1h
        waitSyncPeriod: 15s
      networkPolicy:
        concurrentSyncs: 5
      seed:
        syncPeriod: 1h
      seedCare:
        conditionThresholds:
        - duration: 1m
          type: SeedSystemComponentsHealthy
        syncPeriod: 30s
      shoot:
        concurrentSyncs: 20
        retryDuration: 12h
        syncPeriod: 1h30m
      shootCare:
        concurrentSyncs: 5
        conditionThresholds:
        - duration: 1m
          type: APIServerAvailable
        - duration: 1m
          type: ControlPlaneHealthy
        - duration: 1m
          type: ObservabilityComponentsHealthy
        - duration: 1m
          type: SystemComponentsHealthy
        - duration: 5m
          type: EveryNodeReady
        managedResourceProgressingThreshold: 1h
        staleExtensionHealthChecks:
          enabled: true
          threshold: 5m
        syncPeriod: 30s
        webhookRemediatorEnabled: false
      shootState:
        concurrentSyncs: 5
        syncPeriod: 6h
      shootStatus:
        concurrentSyncs: 5
      tokenRequestor:
        concurrentSyncs: 5
      tokenRequestorWorkloadIdentity:
        concurrentSyncs: 5
      vpaEvictionRequirements:
        concurrentSyncs: 5
    debugging:
      enableContentionProfiling: false
      enableProfiling: false
    exposureClassHandlers:
    - loadBalancerService:
        annotations:
          proxy-protocol: '*'
      name: public
    featureGates:
      Example: false
    gardenClientConnection:
      bootstrapKubeconfig:
        name: gardenlet-kubeconfig-bootstrap
        namespace: garden
      burst: 130
      gardenClusterAddress: https://garden.example.com:443
      kubeconfigSecret:
        name: gardenlet-kubeconfig
        namespace: garden
      qps: 100
    kind: GardenletConfiguration
    leaderElection:
      leaderElect: true
      leaseDuration: 15s
      renewDeadline: 10s
      resourceLock: leases
      resourceName: gardenlet-leader-election
      resourceNamespace: garden
      retryPeriod: 2s
    logFormat: json
    logLevel: debug
    nodeToleration:
      defaultNotReadyTolerationSeconds: 30
      defaultUnreachableTolerationSeconds: 60
    resources:
      capacity:
        shoots: 250
      reserved:
        shoots: 5
    seedClientConnection:
      burst: 130
      qps: 100
    seedConfig:
      metadata:
        annotations:
          flag: "no"
          json: '{"a": [1, 2]}'
        name: eu-1
      spec:
        networks:
          pods: 10.241.0.0/16
          services: 10.0.0.0/24
        provider:
          region: local
          type: local
          zones:
          - "0"
          - "1"
    server:
      healthProbes:
        port: 2728
      metrics:
        port: 2729
    shootClientConnection:
      burst: 50
      qps: 25
immutable: true
kind: ConfigMap
metadata:
  labels:
    app: gardener
    chart: gardenlet-0.1.0
    heritage: Helm
    release: gardenlet
    resources.gardener.cloud/garbage-collectable-reference: "true"
    role: gardenlet
  name: gardenlet-configmap-f4fda00f
  namespace: garden
---
apiVersion: v1
data:
  components.yaml: 'components: []'
immutable: true
kind: ConfigMap
metadata:
  labels:
    app: gardener
    chart: gardenlet-0.1.0
    heritage: Helm
    release: gardenlet
    resources.gardener.cloud/garbage-collectable-reference: "true"
    role: gardenlet
  name: gardenlet-imagevector-overwrite-components-c480008e
  namespace: garden
---
apiVersion: v1
data:
  gardenlet.yaml: |
    apiVersion: seedmanagement.gardener.cloud/v1alpha1
    kind: Gardenlet
    metadata:
      name: eu-1
      namespace: garden
    spec:
      config:
        apiVersion: gardenlet.config.gardener.cloud/v1alpha1
        controllers:
          backupBucket:
            concurrentSyncs: 20
            syncJitterPeriod: 5m
          backupEntry:
            concurrentSyncs: 20
            syncJitterPeriod: 5m
          bastion:
            concurrentSyncs: 20
          gardenlet:
            syncPeriod: 1h
          managedSeed:
            concurrentSyncs: 5
            syncJitterPeriod: 5m
            syncPeriod: 1h
            waitSyncPeriod: 15s
          networkPolicy:
            concurrentSyncs: 5
          seed:
            syncPeriod: 1h
          seedCare:
            conditionThresholds:
            - duration: 1m
              type: SeedSystemComponentsHealthy
            syncPeriod: 30s
          shoot:
            concurrentSyncs: 20
            retryDuration: 12h
            syncPeriod: 1h30m
          shootCare:
            concurrentSyncs: 5
            conditionThresholds:
            - duration: 1m
              type: APIServerAvailable
            - duration: 1m
              type: ControlPlaneHealthy
            - duration: 1m
              type: ObservabilityComponentsHealthy
            - duration: 1m
              type: SystemComponentsHealthy
            - duration: 5m
              type: EveryNodeReady
            managedResourceProgressingThreshold: 1h
            staleExtensionHealthChecks:
              enabled: true
              threshold: 5m
            syncPeriod: 30s
            webhookRemediatorEnabled: false
          shootState:
            concurrentSyncs: 5
            syncPeriod: 6h
          shootStatus:
            concurrentSyncs: 5
          tokenRequestor:
            concurrentSyncs: 5
          tokenRequestorWorkloadIdentity:
            concurrentSyncs: 5
          vpaEvictionRequirements:
            concurrentSyncs: 5
        debugging:
          enableContentionProfiling: false
          enableProfiling: false
        exposureClassHandlers:
        - loadBalancerService:
            annotations:
              proxy-protocol: '*'
          name: public
        featureGates:
          Example: false
        gardenClientConnection:
          bootstrapKubeconfig:
            name: gardenlet-kubeconfig-bootstrap
            namespace: garden
          burst: 130
          gardenClusterAddress: https://garden.example.com:443
          kubeconfigSecret:
            name: gardenlet-kubeconfig
            namespace: garden
          qps: 100
        kind: GardenletConfiguration
        leaderElection:
          leaderElect: true
          leaseDuration: 15s
          renewDeadline: 10s
          resourceLock: leases
          resourceName: gardenlet-leader-election
          resourceNamespace: garden
          retryPeriod: 2s
        logFormat: json
        logLevel: debug
        nodeToleration:
          defaultNotReadyTolerationSeconds: 30
          defaultUnreachableTolerationSeconds: 60
        resources:
          capacity:
            shoots: 250
          reserved:
            shoots: 5
        seedClientConnection:
          burst: 130
          qps: 100
        seedConfig:
          metadata:
            annotations:
              flag: "no"
              json: '{"a": [1, 2]}'
          spec:
            networks:
              pods: 10.241.0.0/16
              services: 10.0.0.0/24
            provider:
              region: local
              type: local
              zones:
              - "0"
              - "1"
        server:
          healthProbes:
            port: 2728
          metrics:
            port: 2729
        shootClientConnection:
          burst: 50
          qps: 25
      deployment:
        componentImageVectorOverwrite: 'components: []'
        enableHealthProbes: true
        env:
        - name: NODE
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        helm:
          ociRepository:
            ref: example.com/gardenlet:v1.155.2
        image:
          ref: registry.example.com:5000/gardenlet:v1.155.2
        imageVectorOverwrite: |
          images:
          - name: pause-container
            repository: registry.example.com/pause
            tag: "3.10"
        podAnnotations:
          note: 'a: b'
        replicaCount: 3
        resources:
          requests:
            cpu: 100m
            memory: 100Mi
        revisionHistoryLimit: 2
        serviceAccountName: "no"
immutable: true
kind: ConfigMap
metadata:
  labels:
    app: gardener
    chart: gardenlet-0.1.0
    heritage: Helm
    release: gardenlet
    role: gardenlet
  name: gardenlet-selfupgrade-config
  namespace: garden
