//go:build long

package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
)

// script runs a shell script in a folder, and returns its output.
func script(t *testing.T, folder, text string, environment ...string) string {
	t.Helper()
	shell := processes.Command(t.Context(), "/bin/sh", "-ec", text)
	shell.Dir, shell.Env = folder, append(os.Environ(), environment...)
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", text, err, output)
	}
	return strings.TrimSpace(string(output))
}

// wantWorkingProgram has a build report its version, and install and remove a seed, from outside the checkout.
func wantWorkingProgram(t *testing.T, program, version string) {
	t.Helper()
	s := newSeed(t)
	run := func(j *job) result {
		t.Helper()
		j.Path, j.Dir = program, t.TempDir()
		return j.run().wantExit(0)
	}
	run(command(t, "version")).wantStdout(version)
	if state := run(s.operation("RECONCILE")).exports["state"]; state != "Ready" {
		t.Errorf("the state is %v", state)
	}
	run(s.operation("DELETE"))
	s.wantNothingLeft()
}

func TestReleaseArchive(t *testing.T) {
	dist := t.TempDir()
	script(t, "../..", `make release VERSION=v9.8.7 DIST="$OUT" PLATFORMS=`+runtime.GOOS+"/"+runtime.GOARCH, "OUT="+dist)

	name := fmt.Sprintf("landscaper-gardenlet_v9.8.7_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH)
	bill := strings.TrimSuffix(name, ".tar.gz") + ".cdx.json"
	var sums []string
	for _, file := range []string{bill, name} {
		content, err := os.ReadFile(filepath.Join(dist, file))
		must(t, err)
		sums = append(sums, fmt.Sprintf("%x  %s", sha256.Sum256(content), file))
	}
	if got, want := script(t, dist, "cat checksums.txt"), strings.Join(sums, "\n"); got != want {
		t.Errorf("checksums.txt has %q, want %q", got, want)
	}
	if text := script(t, dist, "cat "+bill); !strings.Contains(text, "pkg:golang/github.com/gardener/gardener@"+sandbox.GardenerVersion) ||
		strings.Contains(strings.ToLower(text), "cyclonedx-go") {
		t.Errorf("want a bill with Gardener and none of the release's tools, got\n%s", text)
	}
	script(t, dist, "tar -xzf "+name+"; test -s LICENSE")
	wantWorkingProgram(t, filepath.Join(dist, "landscaper-gardenlet"), "v9.8.7")
}

// TestGoInstall gets the project from a local git repository and its dependencies from the module cache. It installs into a
// module cache of its own, so that the made-up version stays out of the user's.
func TestGoInstall(t *testing.T) {
	const module = "github.com/landscaper-gardenlet/landscaper-gardenlet"
	work := t.TempDir()
	script(t, "../..", `
		mkdir "$WORK/repository"
		tar -cf - $SOURCES | tar -C "$WORK/repository" -xf -
		cd "$WORK/repository"
		git init --quiet
		git add .
		git -c user.name=test -c user.email=test@example.com commit --quiet -m release
		git tag v0.98.7
		cd "$WORK"
		git config --global "url.file://$WORK/repository.insteadOf" "https://$MODULE"
		GOPROXY="file://$(go env GOMODCACHE)/cache/download" GONOPROXY=$MODULE GOSUMDB=off GOMODCACHE=$WORK/modules GOBIN=$WORK \
			go install -modcacherw -trimpath "$MODULE/cmd/landscaper-gardenlet@v0.98.7"`,
		"WORK="+work, "MODULE="+module, "SOURCES="+buildContext(t), "CGO_ENABLED=0",
		"GIT_CONFIG_GLOBAL="+filepath.Join(work, "gitconfig"), "GIT_ALLOW_PROTOCOL=file")
	wantWorkingProgram(t, filepath.Join(work, "landscaper-gardenlet"), "v0.98.7")
}

// buildContext returns what .dockerignore lets through, as arguments for a shell.
func buildContext(t *testing.T) string {
	return strings.ReplaceAll(script(t, "../..", `sed -n 's/^!//p' .dockerignore`), "\n", " ")
}
