package e2e

import (
	"strings"
	"testing"

	"github.com/sirupsen/logrus"
	logtest "github.com/sirupsen/logrus/hooks/test"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/pkg/gardenlet"
)

// This test alone calls the Go API, so E2E_BINARY does not apply to it.
func TestAGoCallerGetsEachWarningOnceForEachOperation(t *testing.T) {
	t.Parallel()
	s := newSeed(t)
	s.imports.Delete("seedCluster").Set("registerOnly", true).Set(seedSpecPath+".dns.provider.credentialsRef.name", "absent")
	in, _, err := imports.Load(strings.NewReader(s.imports.YAML()))
	must(t, err)
	log, entries := logtest.NewNullLogger()
	job, err := gardenlet.New(gardenlet.Options{Imports: in, Log: log, SkipChecks: []string{"credentials", "admission"}})
	must(t, err)

	for i := range 2 {
		entries.Reset()
		_, err := job.Plan(t.Context())
		must(t, err)
		warnings := 0
		for _, entry := range entries.AllEntries() {
			if entry.Level == logrus.WarnLevel && strings.Contains(entry.Message, "Check credentials is waived") {
				warnings++
			}
		}
		if warnings != 1 {
			t.Errorf("plan %d gives the warning %d times", i+1, warnings)
		}
	}
}
