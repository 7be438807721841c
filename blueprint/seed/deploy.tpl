deployItems:
- name: gardenlet
  type: landscaper.gardener.cloud/container
  {{- with .imports.job.target }}
  target: {import: {{ toJson . }}}
  {{- end }}
  # Longer than the job's own limit, so that the job is the one to say what it waited for.
  timeout: 20m
  config:
    apiVersion: container.deployer.landscaper.gardener.cloud/v1alpha1
    kind: ProviderConfiguration
    image: {{ toJson .imports.job.image }}
    importValues: {{ toJson .imports.job.importValues }}
    # This wins over OPERATION, so that no seed is deleted along with its Installation. Only the import uninstall does that.
    args: [reconcile]
