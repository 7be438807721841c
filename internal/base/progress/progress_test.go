package progress

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/sirupsen/logrus"
	"github.com/sirupsen/logrus/hooks/test"
)

func TestReporter(t *testing.T) {
	log, recorded := test.NewNullLogger()
	log.SetLevel(logrus.DebugLevel)
	reporter := NewReporter(log)
	reporter.Hide("open-sesame")
	r, broken := From(reporter.Into(t.Context())), errors.New("broken")

	From(t.Context()).Infof("to nowhere")
	r.Debugf("saw %s", "open-sesame")
	r.Warn("open-sesame is weak", "open-sesame is weak")
	r.Waiting("the door", "it wants open-sesame")
	if field := recorded.LastEntry().Data[MissingField]; field != "it wants (hidden)" {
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
