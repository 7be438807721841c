# The component that Landscaper installs, for `ocm add componentversions`. See docs/landscaper.md.
#
# It lists the gardenlet's image and chart itself. A reference to Gardener's component would make Landscaper resolve
# all the components that Gardener refers to, on every run.
components:
- name: github.com/landscaper-gardenlet/landscaper-gardenlet
  version: ${VERSION}
  provider:
    name: landscaper-gardenlet
  resources:
  - name: blueprint-seed
    type: landscaper.gardener.cloud/blueprint
    input:
      type: dir
      path: ../blueprint/seed
      compress: true
      mediaType: application/vnd.gardener.landscaper.blueprint.v1+tar+gzip
  - name: blueprint-fleet
    type: landscaper.gardener.cloud/blueprint
    input:
      type: dir
      path: ../blueprint/fleet
      compress: true
      mediaType: application/vnd.gardener.landscaper.blueprint.v1+tar+gzip
  - name: landscaper-gardenlet
    version: ${VERSION}
    type: ociImage
    relation: external
    access:
      type: ociArtifact
      imageReference: ${IMAGE}
  - name: gardenlet
    version: ${GARDENER_VERSION}
    type: ociImage
    relation: external
    access:
      type: ociArtifact
      imageReference: europe-docker.pkg.dev/gardener-project/releases/gardener/gardenlet:${GARDENER_VERSION}
  - name: gardenlet
    version: ${GARDENER_VERSION}
    type: helmChart
    relation: external
    extraIdentity:
      type: helmChart
    access:
      type: ociArtifact
      imageReference: europe-docker.pkg.dev/gardener-project/releases/charts/gardener/gardenlet:${GARDENER_VERSION}
