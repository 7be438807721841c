package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func newRoot() *cobra.Command { return (&app{stdout: io.Discard, stderr: io.Discard}).rootCommand() }

// TestCommandReference generates the part of the page that follows the marker.
func TestCommandReference(t *testing.T) {
	const path, marker = "../../docs/commands.md", "<!-- `make generate` writes the rest of this page from the commands. -->\n"
	stored, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	introduction, _, _ := strings.Cut(string(stored), marker)

	root := newRoot()
	var page strings.Builder
	block := func(language, text string) {
		fmt.Fprintf(&page, "\n```%s\n%s\n```\n", language, strings.TrimRight(text, "\n"))
	}

	page.WriteString(introduction + marker + "\n## Exit codes\n\n| Code | Meaning |\n|---|---|\n")
	_, exitCodes, _ := strings.Cut(root.Long, "Exit codes:\n")
	for line := range strings.Lines(exitCodes) {
		code, meaning, _ := strings.Cut(strings.TrimSpace(line), "  ")
		fmt.Fprintf(&page, "| %s | %s |\n", code, strings.Replace(meaning, "plan --exit-code", "`plan --exit-code`", 1))
	}
	page.WriteString("\n## Shared flags\n\nEvery command accepts these flags. Each command's section names those that have an effect on it.\n")
	block("text", root.PersistentFlags().FlagUsagesWrapped(100))

	for _, command := range root.Commands() {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n", command.Name(), strings.TrimSpace(cmp.Or(command.Long, command.Short+".")))
		block("sh", strings.ReplaceAll(command.Example, "\n  ", "\n")[2:])
		if own := command.LocalFlags().FlagUsagesWrapped(100); own != "" {
			block("text", own)
		}
		if shared := strings.Fields(command.Annotations[usesAnnotation]); len(shared) > 0 {
			fmt.Fprintf(&page, "\nIt uses `--%s`.\n", strings.Join(shared, "`, `--"))
		}
	}
	wantGolden(t, path, page.String())
}

func TestHelpHasAnExampleAndOnlyTheFlagsThatApply(t *testing.T) {
	root := newRoot()
	for _, command := range root.Commands() {
		var help strings.Builder
		Run(t.Context(), "", []string{command.Name(), "--help"}, nil, &help, io.Discard)
		if !strings.Contains(help.String(), "Examples:") || !strings.Contains(command.Example, "landscaper-gardenlet "+command.Name()) {
			t.Errorf("%s has no example", command.Name())
		}
		used := strings.Fields(command.Annotations[usesAnnotation])
		_, shared, _ := strings.Cut(help.String(), "Shared flags:")
		for _, name := range used {
			if !strings.Contains(shared, "--"+name+" ") {
				t.Errorf("the help of %s lacks --%s", command.Name(), name)
			}
		}
		if shown := strings.Count(shared, "\n  -") + strings.Count(shared, "\n      --"); shown != len(used) {
			t.Errorf("the help of %s has %d shared flags, want %q:%s", command.Name(), shown, used, shared)
		}
	}
}

func TestAFlagThatDoesNotApplyIsStillAccepted(t *testing.T) {
	for _, line := range []string{"version --exports a --skip-check b -f c", "-f c --timeout 1m version", "completion bash --log-level debug"} {
		var stderr strings.Builder
		if code := Run(t.Context(), "", strings.Fields(line), nil, io.Discard, &stderr); code != 0 {
			t.Errorf("%s: exit code %d: %s", line, code, &stderr)
		}
	}
}
