{{- $shared := list }}
{{- range omit .imports "gardenCluster" "seedClusters" "seeds" | keys | sortAlpha }}
  {{- $shared = append $shared (dict "name" . "dataRef" .) }}
{{- end }}
subinstallations:
{{- range $key, $fields := .imports.seeds }}
- apiVersion: landscaper.gardener.cloud/v1alpha1
  kind: InstallationTemplate
  name: {{ toJson $key }}
  blueprint:
    ref: cd://resources/blueprint-seed
  imports:
    data: {{ toJson $shared }}
    targets:
    {{- if $.imports.gardenCluster }}
    - {name: gardenCluster, target: gardenCluster}
    {{- end }}
    {{- if hasKey ($.imports.seedClusters | default dict) $key }}
    - {name: seedCluster, target: {{ printf "seedClusters[%s]" $key | toJson }}}
    {{- end }}
  importDataMappings:
    # Encoded, since Landscaper would evaluate any text of the seed's that looks like a Spiff expression.
    fleetEntry: {{ toJson $fields | b64enc | toJson }}
  exports:
    data:
    - {name: result, dataRef: {{ printf "result-%s" $key | toJson }}}
{{- end }}
