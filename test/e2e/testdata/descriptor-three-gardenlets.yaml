# A single descriptor. As in Gardener's own, three resources are named gardenlet, and the image comes last.
meta: {schemaVersion: v2}
component:
  name: github.com/gardener/gardener
  version: v1.155.2
  provider: example
  repositoryContexts: [{type: ociRegistry, baseUrl: "registry.example.com:8443/components"}]
  resources:
  - name: gardenlet
    type: helmChart
    version: v1.155.2
    access: {type: ociArtifact, imageReference: "registry.example.com:8443/charts/gardenlet:v1.155.2"}
  - name: gardenlet
    type: helmchart-imagemap
    version: v1.155.2
    access: {type: localBlob, mediaType: application/json, localReference: imagemap}
  - name: gardenlet
    type: ociImage
    version: v1.155.2
    access:
      type: relativeOciReference/v1
      reference: releases/gardenlet:v1.155.2@sha256:abababababababababababababababababababababababababababababababab
