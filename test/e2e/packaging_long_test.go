//go:build long

package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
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
	archive, err := os.ReadFile(filepath.Join(dist, name))
	must(t, err)
	if got, want := script(t, dist, "cat checksums.txt"), fmt.Sprintf("%x  %s", sha256.Sum256(archive), name); got != want {
		t.Errorf("checksums.txt has %q, want %q", got, want)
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

func TestDockerfilesBuildCommand(t *testing.T) {
	dockerfile := strings.ReplaceAll(script(t, "../..", "cat Dockerfile"), "\\\n", "")
	build := regexp.MustCompile(`(?m)^RUN (?:--mount=\S+)?(.*go build.*)$`).FindStringSubmatch(dockerfile)
	copied := regexp.MustCompile(`(?m)^COPY --from=build /src/(\S+)`).FindStringSubmatch(dockerfile)
	if build == nil || copied == nil {
		t.Fatal("the Dockerfile has no go build, or does not copy its result")
	}
	if image := "golang:" + script(t, "../..", `sed -n 's/^go //p' go.mod`); !strings.Contains(dockerfile, image+" ") {
		t.Errorf("the Dockerfile does not build with %s, which go.mod asks for", image)
	}

	source := t.TempDir()
	script(t, "../..", `tar -cf - $SOURCES | tar -C "$OUT" -xf -`, "SOURCES="+buildContext(t), "OUT="+source)
	script(t, source, build[1], "TARGETOS="+runtime.GOOS, "TARGETARCH="+runtime.GOARCH, "VERSION=v7.6.5")
	program := filepath.Join(source, copied[1])
	if runtime.GOOS == "linux" && !isStatic(program) {
		t.Error("the program needs a C library, and the image has none")
	}
	wantWorkingProgram(t, program, "v7.6.5")
}
