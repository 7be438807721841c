apiVersion: gardenlet.gardener.landscaper.gardener.cloud/v1alpha1
kind: Imports
componentConfiguration:
  seedConfig:
    metadata: {name: eu-1}
    spec:
      ingress: {domain: ingress.eu-1.example.com}
