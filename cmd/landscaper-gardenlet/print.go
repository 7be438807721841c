package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/fatih/color"
	"golang.org/x/term"
	"sigs.k8s.io/yaml"
)

// show writes a result, if there is one, in the chosen format. It passes on the error that came with the result.
func show[T any](a *app, result *T, err error, asText func(printer, *T)) error {
	if result == nil {
		return err
	}
	a.terminal.settle(false)

	var content []byte
	var printErr error
	switch a.flags.output {
	case "json":
		content, printErr = json.MarshalIndent(result, "", "  ")
		content = append(content, '\n')
	case "yaml":
		content, printErr = yaml.Marshal(result)
	default:
		var text bytes.Buffer
		asText(printer{Writer: &text, coloured: wantsColour(a.stdout)}, result)
		content = text.Bytes()
	}
	if printErr == nil {
		_, printErr = a.stdout.Write(content)
	}
	return cmp.Or(err, printErr)
}

// printer writes text for people.
type printer struct {
	io.Writer

	coloured bool
}

func newPrinter(w io.Writer) printer { return printer{Writer: w, coloured: wantsColour(w)} }

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func wantsColour(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

func (p printer) line(format string, args ...any) { _, _ = fmt.Fprintf(p, format+"\n", args...) }

func (p printer) paint(attribute color.Attribute, text string) string {
	if !p.coloured {
		return text
	}
	paint := color.New(attribute)
	paint.EnableColor()
	return paint.Sprint(text)
}

func (p printer) good(text string) string    { return p.paint(color.FgGreen, text) }
func (p printer) notable(text string) string { return p.paint(color.FgYellow, text) }
func (p printer) bad(text string) string     { return p.paint(color.FgRed, text) }
func (p printer) faint(text string) string   { return p.paint(color.Faint, text) }
func (p printer) bold(text string) string    { return p.paint(color.Bold, text) }

// judged paints text by whether all is well.
func (p printer) judged(well bool, text string) string {
	if well {
		return p.good(text)
	}
	return p.bad(text)
}
