package e2e

import (
	"slices"
	"strings"
	"time"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
)

// wantTimeout runs an operation that cannot succeed, and checks that its failure names each text.
func (s *seed) wantTimeout(operation string, texts ...string) {
	s.t.Helper()
	s.wantTimeoutOf(func(timeout string) *job { return s.operation(operation, "--timeout", timeout) }, texts...)
}

// wantAddonTimeout is wantTimeout for the own timeout of one of the imports' add-ons.
func (s *seed) wantAddonTimeout(addon sandbox.Document, texts ...string) result {
	s.t.Helper()
	return s.wantTimeoutOf(func(timeout string) *job {
		addon.Set("timeout", timeout)
		return s.operation("RECONCILE")
	}, append(texts, "give this add-on a longer timeout")...)
}

// wantTimeoutOf doubles the timeout until the job gets as far as the texts, since a busy machine may use up a short one before.
func (s *seed) wantTimeoutOf(prepare func(timeout string) *job, texts ...string) result {
	s.t.Helper()
	for timeout := 2 * time.Second; ; timeout *= 2 {
		r, message := prepare(timeout.String()).runWithTerminationLog()
		lacking := slices.DeleteFunc(append(texts, "timed out", "Remedy: "), func(text string) bool { return strings.Contains(message, text) })
		if len(lacking) == 0 {
			s.t.Log(message)
			return r.wantExit(5)
		}
		if r.exit == 0 || timeout > 30*time.Second {
			s.t.Fatalf("exit code %d, and the failure lacks %q:\n%s", r.exit, lacking, message)
		}
	}
}
