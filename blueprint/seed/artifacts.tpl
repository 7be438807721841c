{{- /* Adds the component's images and chart to the job's input. The deployer cannot fetch every descriptor for the job to read. */}}
{{- $errors := list }}
{{- $values := .imports.input.values }}

{{- $found := dict }}
{{- $others := dig "components" list (.components | default dict) | default list }}
{{- range $descriptor := prepend $others (.cd | default dict) }}
  {{- range dig "component" "resources" list $descriptor }}
    {{- $key := printf "%s %s" .name (.type | lower | trimSuffix "/v1") }}
    {{- if and (has $key (list "landscaper-gardenlet ociimage" "gardenlet ociimage" "gardenlet helmchart"))
      (or (not (hasKey $found $key)) (eq $descriptor.component.name "github.com/gardener/gardener")) }}
      {{- $access := .access.globalAccess | default .access }}
      {{- $reference := $access.imageReference | default "" }}
      {{- if and (eq ($access.type | lower | trimSuffix "/v1") "relativeocireference") $descriptor.component.repositoryContexts }}
        {{- $base := regexReplaceAll "^.*://" (last $descriptor.component.repositoryContexts).baseUrl "" }}
        {{- $reference = printf "%s/%s" (splitList "/" $base | first) (trimPrefix "/" $access.reference) }}
      {{- end }}
      {{- if not $reference }}
        {{- $errors = append $errors (printf "the resource %s has the access type %s, which no cluster can pull" .name .access.type) }}
      {{- else if and (eq (dig "normalisationAlgorithm" "" (.digest | default dict)) "ociArtifactDigest/v1") (not (contains "@" $reference)) }}
        {{- $reference = printf "%s@%s:%s" $reference (.digest.hashAlgorithm | lower | replace "-" "") .digest.value }}
      {{- end }}
      {{- $_ := set $found $key (dict "reference" (regexReplaceAll "^.*://" $reference "") "version" .version) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- if not (hasKey $found "landscaper-gardenlet ociimage") }}
  {{- $errors = append $errors "the component has no resource landscaper-gardenlet of the type ociImage" }}
{{- end }}

{{- with index $found "gardenlet ociimage" }}
  {{- $deployment := $values.deploymentConfiguration | default dict }}
  {{- $own := $deployment.image | default dict }}
  {{- $inherited := (($values.parent | default dict).deploymentConfiguration | default dict).image | default dict }}
  {{- if or $own.tag $own.ref $inherited.tag $inherited.ref }}
    {{- $errors = append $errors "deploymentConfiguration.image names a version, but that comes from the component: set only repository, for a mirror" }}
  {{- end }}
  {{- $suffix := regexFind "(:[^:/@]+)?(@.*)?$" .reference }}
  {{- $repository := $own.repository | default $inherited.repository | default (trimSuffix $suffix .reference) }}
  {{- $tag := ternary "" (print ":" .version) (hasPrefix ":" $suffix) }}
  {{- if not $values.registerOnly }}
    {{- $image := set (omit $own "repository") "ref" (print $repository $tag $suffix) }}
    {{- $_ := set $values "deploymentConfiguration" (set $deployment "image" $image) }}
  {{- end }}
{{- end }}

{{- with index $found "gardenlet helmchart" }}
  {{- /* The job embeds the chart of this version, and so need not reach a registry for it. */}}
  {{- $embedded := hasPrefix "1.155." (trimPrefix "v" .version) }}
  {{- if and (not $values.chart) (not $values.registerOnly) (or (not $embedded) (eq (toString $values.managedBy) "Gardenlet")) }}
    {{- $_ := set $values "chart" (print "oci://" .reference) }}
  {{- end }}
  {{- /* The field registry belongs to the host of this chart, which the job does not learn otherwise. */}}
  {{- $host := splitList "/" .reference | first }}
  {{- $registries := $values.registries | default dict }}
  {{- if and $values.registry (not (hasPrefix "oci://" (toString $values.chart))) (not (hasKey $registries $host)) }}
    {{- $_ := set $values "registries" (set $registries $host $values.registry) }}
    {{- $_ := set $values "registry" (pick $values.registry "caBundle") }}
  {{- end }}
{{- end }}

errors: {{ toJson $errors }}
bindings:
  job: {{ dict "image" (dig "landscaper-gardenlet ociimage" "reference" "" $found) "target" .imports.input.target "importValues" $values | toJson }}
