package progress

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/sirupsen/logrus"
	"github.com/sirupsen/logrus/hooks/test"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/redact"
)

func TestReporter(t *testing.T) {
	log, recorded := test.NewNullLogger()
	log.SetLevel(logrus.DebugLevel)
	reporter := NewReporter(&redact.Secrets{}, log, nil)
	reporter.Hide("open-sesame")
	r, broken := From(reporter.Into(t.Context())), errors.New("broken")

	From(t.Context()).Infof("to nowhere")
	r.Debugf("saw %s", "open-sesame")
	r.Warn("open-sesame is weak", "open-sesame is weak")
	r.Waiting("the door", "it wants open-sesame")
	if field := recorded.LastEntry().Data["missing"]; field != "it wants (hidden)" {
		t.Errorf("the field has %q", field)
	}
	if err := r.Step("Opening", func() error { r.Infof("said %s", "open-sesame"); return nil }); err != nil {
		t.Error(err)
	}
	if err := r.Step("Closing", func() error { return broken }); !errors.Is(err, broken) {
		t.Errorf("the step gives %v", err)
	}

	var got []string
	for _, entry := range recorded.AllEntries() {
		got = append(got, entry.Level.String()+" "+entry.Message)
	}
	want := []string{
		"debug saw (hidden)", "warning (hidden) is weak", "info Waiting for the door: it wants (hidden)",
		"info Opening", "info said (hidden)", "info Opening: done", "info Closing",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestEventsNameTheirSeedAndStep(t *testing.T) {
	var got []Event
	r := NewReporter(&redact.Secrets{}, nil, func(e Event) { e.Took = 0; got = append(got, e) })
	r.Seed = "eu-1"
	r.Hide("open-sesame")
	_ = r.Step("Opening", func() error { r.Waiting("the door", "it wants open-sesame"); return errors.New("locked") })
	want := []Event{
		{Seed: "eu-1", Step: "Opening", State: Started},
		{Seed: "eu-1", Step: "Opening", State: Waiting, Awaited: "the door", Missing: "it wants (hidden)"},
		{Seed: "eu-1", Step: "Opening", State: Failed},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
