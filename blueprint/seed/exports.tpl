{{- $result := .deployitems.gardenlet }}
exports: {{ set (deepCopy $result) "result" $result | toJson }}
