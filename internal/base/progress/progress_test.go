package progress

import (
	"encoding/base64"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/sirupsen/logrus"
	"github.com/sirupsen/logrus/hooks/test"
)

func TestRedact(t *testing.T) {
	var secrets Secrets
	secrets.Hide("", "true", "open-sesame", "open-sesame-twice", "first-line\nsecond-line\n")
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

	for text, want := range map[string]string{
		"true, and nothing to hide":                   "true, and nothing to hide",
		"open-sesame and open-sesame-twice":           "(hidden) and (hidden)",
		"only the second-line":                        "only the (hidden)",
		"data: " + encode("open-sesame"):              "data: (hidden)",
		"Basic " + encode("user:open-sesame"):         "Basic (hidden)",
		"at /" + encode("token: open-sesame, etc."):   "at (hidden)",
		encode("harmless, however long it is"):        encode("harmless, however long it is"),
		"http://user:p@ss@proxy:3128 and http://h:80": "http://user:(hidden)@proxy:3128 and http://h:80",
		"oci://registry:5000/chart@sha256:00":         "oci://registry:5000/chart@sha256:00",
	} {
		if got := secrets.Redact(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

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
