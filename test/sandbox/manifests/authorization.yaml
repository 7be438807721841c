# A gardenlet has only the rights that the seed authorizer grants. Its answers follow the garden's objects, so none is cached.
apiVersion: apiserver.config.k8s.io/v1
kind: AuthorizationConfiguration
authorizers:
- {type: RBAC, name: rbac}
- type: Webhook
  name: seed-authorizer
  webhook:
    connectionInfo: {type: KubeConfigFile, kubeConfigFile: %q}
    timeout: 30s
    failurePolicy: NoOpinion
    cacheAuthorizedRequests: false
    cacheUnauthorizedRequests: false
    subjectAccessReviewVersion: v1
    matchConditionSubjectAccessReviewVersion: v1
    matchConditions:
    - expression: "'gardener.cloud:system:seeds' in request.groups"
