package cli

import (
	"cmp"
	"errors"
	"os"
	"strings"

	"github.com/sirupsen/logrus"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/redact"
)

const (
	podTerminationLog = "/dev/termination-log"
	// terminationLimit is what the kubelet keeps of a termination message.
	terminationLimit = 4096
)

// printFailure ends the log with a failure's cause and remedy, and leaves them as the pod's termination message.
func (a *app) printFailure(f failure.Error) {
	// A job has redacted its own errors, but not those of the command line and of init.
	f.Cause = errors.New(redact.Text(f.Error()))
	if f.Remedy == "" && f.Kind == failure.Invalid {
		f.Remedy = "Correct the input. Nothing was written."
	}
	if a.log != nil && a.flags.logFormat == "json" {
		a.log.WithFields(logrus.Fields{"exitCode": int(f.Kind), "remedy": f.Remedy, "detail": f.Detail}).Error(f.Error())
	} else {
		p := newPrinter(a.stderr)
		if f.Detail != "" {
			p.line("%s", f.Detail)
		}
		p.labelled(p.bad, "Error:", f.Error())
		if f.Remedy != "" {
			p.labelled(p.bold, "Remedy:", f.Remedy)
		}
	}

	// The kubelet makes the file. Outside a pod there is none, and we must not make one.
	mode := os.O_WRONLY | os.O_TRUNC
	if a.flags.terminationLog != "" {
		mode |= os.O_CREATE
	}
	if file, err := os.OpenFile(cmp.Or(a.flags.terminationLog, podTerminationLog), mode, 0o644); err == nil {
		_, _ = file.WriteString(terminationMessage(f))
		_ = file.Close()
	}
}

// terminationMessage always has room for the remedy. Of the detail it keeps the end, where a log says why it stopped.
func terminationMessage(f failure.Error) string {
	var remedy string
	if f.Remedy != "" {
		remedy = "\nRemedy: " + head(f.Remedy, terminationLimit/4)
	}
	message := head(f.Error(), terminationLimit-len(remedy)) + remedy
	if room := terminationLimit - len(message) - 1; f.Detail != "" && room > len(ellipsis) {
		message += "\n" + tail(f.Detail, room)
	}
	return message
}

const ellipsis = "[...]"

func head(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}

func tail(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return ellipsis + strings.ToValidUTF8(text[len(text)-limit+len(ellipsis):], "")
}
