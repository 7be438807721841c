package e2e

import (
	"testing"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
)

// renderAddon runs render for an add-on with this chart.
func renderAddon(t *testing.T, chart string, flags ...string) result {
	t.Helper()
	imports := importsForNoCluster(t).Set("managedResources", []sandbox.Document{{"name": "a", "chart": chart}})
	return command(t, append(flags, "render", "-f", tempFile(t, "imports.yaml", imports.YAML()))...).run()
}

func TestATemplateThatLoopsEndsAtTheTimeout(t *testing.T) {
	t.Parallel()
	chart := chartWith(t, `{{ range 1000000 }}{{ range 1000000 }}{{ end }}{{ end }}`)
	renderAddon(t, chart, "--timeout=2s").wantExit(5).wantStderr("the run may take 2s", "the templates of chart "+chart+" have not finished")
}

func TestATemplateThatIncludesItselfHasAShortError(t *testing.T) {
	t.Parallel()
	r := renderAddon(t, chartWith(t, `{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}`)).
		wantExit(2).wantStderr("templates/a.yaml", "nested reference")
	if len(r.stderr) > 2000 {
		t.Errorf("the error has %d bytes", len(r.stderr))
	}
}

func TestATemplateThatEatsMemoryIsRefused(t *testing.T) {
	t.Parallel()
	chart := chartWith(t, `{{ $text := repeat 1000000 "x" }}{{ range 3000 }}{{ $text }}{{ end }}`)
	renderAddon(t, chart).wantExit(2).wantStderr("1 GiB of memory", "loops")
}
