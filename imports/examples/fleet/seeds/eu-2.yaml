apiVersion: gardenlet.gardener.landscaper.gardener.cloud/v1alpha1
kind: Imports
componentConfiguration:
  seedConfig:
    metadata: {name: eu-2}
    spec:
      ingress: {domain: ingress.eu-2.example.com}
