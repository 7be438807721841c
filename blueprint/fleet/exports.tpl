{{- $results := dict }}
{{- range $key, $_ := .imports.seeds }}
  {{- $_ := set $results $key (index $.dataobjects (printf "result-%s" $key)) }}
{{- end }}
exports:
  results: {{ toJson $results }}
