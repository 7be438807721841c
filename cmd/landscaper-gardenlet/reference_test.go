package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestCommandReference(t *testing.T) {
	root := newApp(nil, io.Discard, io.Discard).rootCommand()
	var page strings.Builder
	block := func(text string) { fmt.Fprintf(&page, "\n```text\n%s\n```\n", strings.TrimRight(text, "\n")) }

	page.WriteString("# Commands\n\n<!-- Generated from the commands by `make generate`. -->\n\n" + root.Long + "\n")
	page.WriteString("\n| Command | Does |\n|---|---|\n")
	for _, command := range root.Commands() {
		fmt.Fprintf(&page, "| [`%s`](#%[1]s) | %s |\n", command.Name(), command.Short)
	}
	page.WriteString("\n## Flags of every command\n")
	block(root.PersistentFlags().FlagUsagesWrapped(100))

	for _, command := range root.Commands() {
		fmt.Fprintf(&page, "\n## %s\n\n%s\n", command.Name(), strings.TrimSpace(cmp.Or(command.Long, command.Short+".")))
		usage := command.UseLine()
		for _, subcommand := range command.Commands() {
			usage = strings.TrimPrefix(usage+"\n"+subcommand.CommandPath(), command.UseLine()+"\n")
		}
		block(usage + "\n\n" + command.LocalFlags().FlagUsagesWrapped(100))
	}
	wantGolden(t, "../../docs/commands.md", page.String())
}
