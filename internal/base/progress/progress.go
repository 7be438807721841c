// Package progress tells the user what a run is doing, and keeps credentials out of it.
package progress

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/redact"
)

// The log fields by which a terminal can show steps live.
const (
	// StepField is on the two entries that begin and end a step, and holds its name.
	StepField = "step"
	// TookField is on the entry that ends a step.
	TookField = "took"
	// AwaitedField is on an entry that tells news of a wait, and holds what the wait is for. MissingField holds the news.
	AwaitedField = "awaited"
	MissingField = "missing"
)

// Reporter writes a run's log.
type Reporter struct {
	redact.Secrets

	log    logrus.FieldLogger
	warned sync.Map
}

// NewReporter reports to log, or to nowhere if that is nil.
func NewReporter(log logrus.FieldLogger) *Reporter {
	if log == nil {
		silent := logrus.New()
		silent.SetOutput(io.Discard)
		log = silent
	}
	return &Reporter{log: log}
}

type reporterKey struct{}

// Into makes the reporter the context's.
func (r *Reporter) Into(ctx context.Context) context.Context {
	return context.WithValue(ctx, reporterKey{}, r)
}

// From returns the context's reporter, or a silent one.
func From(ctx context.Context) *Reporter {
	if r, ok := ctx.Value(reporterKey{}).(*Reporter); ok {
		return r
	}
	return NewReporter(nil)
}

// Debugf reports what only helps in finding a fault.
func (r *Reporter) Debugf(format string, args ...any) {
	r.log.Debug(r.Redact(fmt.Sprintf(format, args...)))
}

// Infof reports what happens.
func (r *Reporter) Infof(format string, args ...any) {
	r.log.Info(r.Redact(fmt.Sprintf(format, args...)))
}

// Waiting reports one thing that a wait has found missing.
func (r *Reporter) Waiting(what, missing string) {
	missing = r.Redact(missing)
	r.log.WithFields(logrus.Fields{AwaitedField: what, MissingField: missing}).Infof("Waiting for %s: %s", what, missing)
}

// Warn gives each warning once, however often a run plans.
func (r *Reporter) Warn(warnings ...string) {
	for _, warning := range warnings {
		if _, given := r.warned.LoadOrStore(warning, true); !given {
			r.log.Warn(r.Redact(warning))
		}
	}
}

// ForgetWarnings lets the next operation give them again.
func (r *Reporter) ForgetWarnings() { r.warned.Clear() }

// Warnf is Warn with a format.
func (r *Reporter) Warnf(format string, args ...any) { r.Warn(fmt.Sprintf(format, args...)) }

// Step reports the beginning and the successful end of some work.
func (r *Reporter) Step(name string, work func() error) error {
	name = r.Redact(name)
	log, started := r.log.WithField(StepField, name), time.Now()
	log.Info(name)
	if err := work(); err != nil {
		return err
	}
	log.WithField(TookField, time.Since(started).Round(time.Millisecond).String()).Info(name + ": done")
	return nil
}
