{{- $shared := list }}
{{- range omit .imports "gardenCluster" "seedClusters" "seeds" "waves" | keys | sortAlpha }}
  {{- $shared = append $shared (dict "name" . "dataRef" .) }}
{{- end }}
{{- /* Landscaper starts a subinstallation only when the siblings whose exports it imports have succeeded. */}}
{{- $before := dict }}
{{- $last := list }}
{{- range $wave := .imports.waves }}
  {{- range $wave }}{{ $_ := set $before . $last }}{{ end }}
  {{- $last = $wave }}
{{- end }}
subinstallations:
{{- range $key, $fields := .imports.seeds }}
  {{- $data := $shared }}
  {{- range ternary (index $before $key) $last (hasKey $before $key) }}
    {{- $data = append $data (dict "name" (printf "after-%s" .) "dataRef" (printf "result-%s" .)) }}
  {{- end }}
- apiVersion: landscaper.gardener.cloud/v1alpha1
  kind: InstallationTemplate
  name: {{ toJson $key }}
  blueprint:
    ref: cd://resources/blueprint-seed
  imports:
    data: {{ toJson $data }}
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
