package cli

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
)

func TestTerminationMessage(t *testing.T) {
	got := terminationMessage(failure.Error{Cause: errors.New("it broke"), Remedy: "Mend it.", Detail: "the log ends"})
	if want := "it broke\nRemedy: Mend it.\nthe log ends"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}

	random := rand.New(rand.NewPCG(1, 0))
	filler := func() string { return strings.Repeat("ä€", random.IntN(1<<random.IntN(12))) }
	for range 2000 {
		f := failure.Error{Cause: errors.New("cause " + filler()), Remedy: "remedy " + filler(), Detail: filler() + " the log ends"}
		message := terminationMessage(f)
		if len(message) > 4096 || !utf8.ValidString(message) || !strings.HasPrefix(message, "cause ") || !strings.Contains(message, "\nRemedy: remedy ") {
			t.Fatalf("%d bytes: %q", len(message), message)
		}
		if len(f.Error())+len(f.Remedy) < 4000 && !strings.HasSuffix(message, " the log ends") {
			t.Fatalf("there is room for the detail's end, but not in %q", message)
		}
	}
}
