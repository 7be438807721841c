# For runs without Landscaper: --component-descriptor component-descriptor/local.yaml
# It names the gardenlet of the Gardener release whose chart is embedded.
meta:
  schemaVersion: v2
component:
  name: github.com/gardener/gardener
  version: v1.155.2
  provider: external
  repositoryContexts: []
  sources: []
  componentReferences: []
  resources:
  - name: gardenlet
    version: v1.155.2
    type: ociImage
    relation: external
    access:
      type: ociArtifact
      imageReference: europe-docker.pkg.dev/gardener-project/releases/gardener/gardenlet:v1.155.2
  - name: gardenlet
    version: v1.155.2
    type: helmChart
    relation: external
    extraIdentity:
      type: helmChart
    access:
      type: ociArtifact
      imageReference: europe-docker.pkg.dev/gardener-project/releases/charts/gardener/gardenlet:v1.155.2
