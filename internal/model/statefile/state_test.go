package statefile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

// format1 is never refreshed: what a release has stored must open in every later one.
const format1 = "testdata/state-format-1.json"

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestFormat1OpensAndIsWrittenBackUnchanged(t *testing.T) {
	state, err := Read(format1)
	if err != nil {
		t.Fatal(err)
	}
	// A restore that one release began is finished by the next only if both give the state the same hash.
	if got, want := object.Hash(&state.Extensions[0]), "77a1db71d48dd86a"; got != want {
		t.Errorf("the hash is %s, want %s", got, want)
	}

	path := filepath.Join(t.TempDir(), "state.json")
	for _, left := range []string{path, path + ".partial"} {
		if err := os.WriteFile(left, []byte("left by a killed run"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	state.Path = path
	if err := state.Write(); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(read(t, format1), read(t, path)); diff != "" {
		t.Errorf("(-stored +written):\n%s", diff)
	}
	files, _ := filepath.Glob(path + "*")
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 || len(files) != 1 {
		t.Errorf("want one file with mode 0600, got %v: %v, %v", files, info, err)
	}
}

func TestAFaultyStateFileIsInvalidAndNotQuoted(t *testing.T) {
	whole := read(t, format1)
	for name, c := range map[string]struct{ content, want string }{
		"empty":             {"", "damaged"},
		"cut short":         {whole[:len(whole)*2/3], "damaged"},
		"another file":      {`{"token": "ZXhhbXBsZQ=="}`, "not a state file"},
		"no extensions":     {`{"formatVersion": 1}`, "damaged"},
		"an object is lost": {strings.Replace(whole, `"objects"`, `"others"`, 1), "damaged"},
		"an object is null": {`{"formatVersion": 1, "extensions": [{"resources": [{}], "objects": [null]}]}`, "damaged"},
		"no kind":           {strings.Replace(whole, "},\n          \"kind\": \"Secret\",", "},", 1), "damaged"},
		"a later format":    {`{"formatVersion": 2, "extensions": {}}`, "has format 2, and this release reads format 1"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "state.json")
			if err := os.WriteFile(path, []byte(c.content), 0o600); err != nil {
				t.Fatal(err)
			}
			_, err := Read(path)
			if failure.Of(err).Kind != failure.Invalid || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "ZXhh") {
				t.Errorf("got %v, want invalid input with %q", err, c.want)
			}
		})
	}
}
