{{- $errors := list }}
{{- if not (kindIs "map" .imports.seeds) }}
  {{- $errors = append $errors "seeds must be a map from each seed's key to its fields" }}
{{- else }}
  {{- range $key, $fields := .imports.seeds }}
    {{- if not (regexMatch "^[a-z0-9]([-a-z0-9]{0,50}[a-z0-9])?$" $key) }}
      {{- $errors = append $errors (printf "the key %q of seeds must be a DNS label of at most 52 characters" $key) }}
    {{- else if not (kindIs "map" $fields) }}
      {{- $errors = append $errors (printf "seeds.%s must be a map of the seed's fields" $key) }}
    {{- end }}
  {{- end }}
  {{- $placed := dict }}
  {{- range $wave := .imports.waves }}
    {{- range $key := $wave }}
      {{- if not (hasKey $.imports.seeds $key) }}
        {{- $errors = append $errors (printf "waves has the key %q, and seeds does not" $key) }}
      {{- else if hasKey $placed $key }}
        {{- $errors = append $errors (printf "waves has the key %q twice" $key) }}
      {{- end }}
      {{- $_ := set $placed $key true }}
    {{- end }}
  {{- end }}
  {{- range $key, $_ := .imports.seedClusters }}
    {{- if not (hasKey $.imports.seeds $key) }}
      {{- $errors = append $errors (printf "seedClusters has the key %q, and seeds does not" $key) }}
    {{- end }}
  {{- end }}
{{- end }}
errors: {{ toJson $errors }}
