package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheLogHoldsOnlyWhatWeWrite(t *testing.T) {
	t.Parallel()
	// Helm has a warning of its own for this file.
	chart := chartWith(t, "")
	must(t, os.WriteFile(filepath.Join(chart, "requirements.yaml"), []byte("dependencies: []"), 0o600))
	for line := range strings.Lines(renderAddon(t, chart, "--log-format=json").wantExit(0).stderr) {
		if !json.Valid([]byte(line)) {
			t.Errorf("the log has the line %q", line)
		}
	}

	// The metrics library speaks only on a host with no pressure files, which a test cannot count on. So this checks the order.
	trace := command(t, "version").setenv("GODEBUG=inittrace=1").run().wantExit(0).stderr
	silenced, speaks := strings.Index(trace, "/internal/cli/startup @"), strings.Index(trace, "github.com/VictoriaMetrics/metrics @")
	if silenced < 0 || speaks < silenced {
		t.Errorf("the log is not silenced before the metrics library starts:\n%s", trace)
	}
}

func TestARunFinishesWhenNobodyReadsItsOutput(t *testing.T) {
	t.Parallel()
	s := newOnePodSeed(t)
	for _, subcommand := range []string{"render", "reconcile"} {
		reader, writer, err := os.Pipe()
		must(t, err)
		must(t, reader.Close())
		j := s.command(subcommand)
		j.Stdout, j.Stderr = writer, writer
		j.run().wantExit(0)
		must(t, writer.Close())
	}
	wantNoRemainsOfARun(s)
	s.run("status").wantExit(0)
}
