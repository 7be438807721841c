// Package charts embeds this project's add-on charts for internal/chart. It is not a promised API: it is outside
// internal only because go:embed cannot reach into a parent folder.
package charts

import "embed"

// Builtin holds one folder for each chart that the imports can name as builtin:<folder>.
//
//go:embed all:shoot-access
var Builtin embed.FS
