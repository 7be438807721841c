// Package charttest gives tests the real gardenlet charts, and packs and pushes charts as Helm does.
package charttest

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
)

// Releases are the Gardener releases whose charts are tested, oldest first.
var Releases = []string{"v1.153.1", "v1.154.0", "v1.155.2"}

// Folder returns the gardenlet chart in the module of a Gardener release. Its Chart.yaml says 0.1.0.
func Folder(t testing.TB, release string) string {
	t.Helper()
	download := exec.CommandContext(t.Context(), "go", "mod", "download", "-json", "github.com/gardener/gardener@"+release)
	download.Dir = t.TempDir() // Outside the module, so that go.sum stays as it is.
	output, err := download.Output()
	var module struct{ Dir string }
	if err != nil || json.Unmarshal(output, &module) != nil {
		t.Fatalf("%s: %v\n%s", download, err, output)
	}
	return filepath.Join(module.Dir, "charts", "gardener", "gardenlet")
}

// Package returns the path of a .tgz of the chart in folder, with the version stamped in as a release does.
func Package(t testing.TB, folder, version string) string {
	t.Helper()
	chart, err := loader.LoadDir(folder)
	if err != nil {
		t.Fatal(err)
	}
	chart.Metadata.Version = version
	archive, err := chartutil.Save(chart, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

// Push uploads a .tgz to an oci:// reference, and returns the manifest's digest.
func Push(t testing.TB, archive, ref string, options ...remote.Option) string {
	t.Helper()
	content, err := os.ReadFile(archive)
	if err != nil {
		t.Fatal(err)
	}
	artifact, err := mutate.AppendLayers(
		mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), "application/vnd.cncf.helm.config.v1+json"),
		static.NewLayer(content, "application/vnd.cncf.helm.chart.content.v1.tar+gzip"))
	if err != nil {
		t.Fatal(err)
	}
	reference, err := name.ParseReference(strings.TrimPrefix(ref, "oci://"), name.StrictValidation)
	if err != nil {
		t.Fatal(err)
	}
	if err := remote.Write(reference, artifact, append(options, remote.WithContext(t.Context()))...); err != nil {
		t.Fatal(err)
	}
	digest, err := artifact.Digest()
	if err != nil {
		t.Fatal(err)
	}
	return digest.String()
}
