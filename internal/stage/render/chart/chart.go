// Package chart turns configuration into Kubernetes objects by way of Helm charts.
package chart

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	gardenercharts "github.com/gardener/gardener/charts"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/charts"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
)

const (
	ociScheme     = "oci://"
	builtinScheme = "builtin:"

	// maxArchiveSize limits a packed chart. Helm's loader limits what it unpacks to.
	maxArchiveSize = 16 << 20
)

// Chart is a Helm chart in memory. It is safe for concurrent use.
type Chart struct {
	// Version is the chart's own, except that the embedded gardenlet chart has the Gardener module's.
	Version *semver.Version
	// Source says where the chart came from, for messages.
	Source string

	content *helmchart.Chart
	archive []byte
}

// Open reads the chart at ref: a folder, a .tgz, an oci:// reference or builtin:<name>.
func Open(ctx context.Context, ref string, registries model.Registries) (*Chart, error) {
	switch {
	case strings.HasPrefix(ref, ociScheme):
		packed, err := pull(ctx, ref, registries.For(ref))
		if err != nil {
			return nil, err
		}
		return open(ref, func() (*helmchart.Chart, error) { return loader.LoadArchive(bytes.NewReader(packed)) })
	case strings.HasPrefix(ref, builtinScheme):
		if ref != builtinScheme+"shoot-access" {
			return nil, failure.Invalid.New("there is no chart %s", ref).WithRemedy("The built-in chart is builtin:shoot-access.")
		}
		return open(ref, func() (*helmchart.Chart, error) {
			return loadFS(charts.Builtin, strings.TrimPrefix(ref, builtinScheme))
		})
	case strings.Contains(ref, "://"):
		scheme, _, _ := strings.Cut(ref, "://") // The rest of a URL may hold a password.
		return nil, failure.Invalid.New("a chart cannot come from a %s:// address", scheme).WithRemedy(whatAChartIs)
	default:
		return open(ref, func() (*helmchart.Chart, error) { return loadPath(ref) })
	}
}

const whatAChartIs = "Name a folder with a Chart.yaml, a .tgz from `helm package`, or oci://<registry>/<repository>:<version>."

// OpenGardenlet reads the chart that suits g: the one that its imports name, else the descriptor's if the image's
// minor version is not the embedded chart's, else the embedded one.
func OpenGardenlet(ctx context.Context, g *model.Config) (*Chart, error) {
	if ref := gardenletChartRef(g); ref != "" {
		return Open(ctx, ref, g.Registries)
	}
	embedded, err := open("embedded in this program", func() (*helmchart.Chart, error) {
		return loadFS(gardenercharts.ChartGardenlet, gardenercharts.ChartPathGardenlet)
	})
	if err != nil {
		return nil, err
	}
	embedded.Version = model.GardenerVersion
	return embedded, nil
}

// gardenletChartRef is empty for the embedded chart.
func gardenletChartRef(g *model.Config) string {
	image, embedded := g.Image.Version, model.GardenerVersion
	switch {
	case g.Imports.Chart != "":
		return g.Imports.Chart
	case g.Image.Chart == "", image == nil, image.Major() == embedded.Major() && image.Minor() == embedded.Minor():
		return ""
	default:
		return ociScheme + strings.TrimPrefix(g.Image.Chart, ociScheme)
	}
}

func open(source string, load func() (*helmchart.Chart, error)) (*Chart, error) {
	content, err := load()
	if err != nil {
		return nil, failure.Invalid.New("cannot read chart %s: %w", source, err).WithRemedy(whatAChartIs)
	}
	for _, wanted := range content.Metadata.Dependencies {
		if !slices.ContainsFunc(content.Dependencies(), func(c *helmchart.Chart) bool { return c.Name() == wanted.Name }) {
			return nil, failure.Invalid.New("chart %s lacks its dependency %s", source, wanted.Name).
				WithRemedy("Run `helm dependency build` in the chart's folder.")
		}
	}
	version, err := semver.NewVersion(content.Metadata.Version)
	if err != nil {
		return nil, failure.Invalid.New("chart %s has the version %q: %w", source, content.Metadata.Version, err)
	}
	packed, err := pack(content)
	if err != nil {
		return nil, fmt.Errorf("packing chart %s: %w", source, err)
	}
	return &Chart{Version: version, Source: source, content: content, archive: packed}, nil
}

func loadPath(name string) (*helmchart.Chart, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, errors.Unwrap(err) // The caller names the path.
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		// Helm would read the whole folder before it misses this file.
		if _, err := os.Stat(path.Join(name, "Chart.yaml")); err != nil {
			return nil, err
		}
		return loader.LoadDir(name)
	}
	packed, err := readArchive(file)
	if err != nil {
		return nil, err
	}
	return loader.LoadArchive(bytes.NewReader(packed))
}

var errTooLarge = fmt.Errorf("the archive is larger than %d MiB", maxArchiveSize>>20)

func readArchive(r io.Reader) ([]byte, error) {
	packed, err := io.ReadAll(io.LimitReader(r, maxArchiveSize+1))
	if len(packed) > maxArchiveSize {
		return nil, errTooLarge
	}
	return packed, err
}

func loadFS(fsys fs.FS, root string) (*helmchart.Chart, error) {
	var files []*archive.BufferedFile
	err := fs.WalkDir(fsys, root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(fsys, name)
		files = append(files, &archive.BufferedFile{Name: strings.TrimPrefix(name, root+"/"), Data: data})
		return err
	})
	if err != nil {
		return nil, err
	}
	return loader.LoadFiles(files)
}

// pack makes the archive that Gardener's renderer reads. Helm can only pack to disk, and the job has no folder to write in.
func pack(content *helmchart.Chart) ([]byte, error) {
	var packed bytes.Buffer
	zipper, err := gzip.NewWriterLevel(&packed, gzip.NoCompression)
	if err != nil {
		return nil, err
	}
	files := tar.NewWriter(zipper)
	for _, file := range content.Raw {
		if err := files.WriteHeader(&tar.Header{Name: "chart/" + file.Name, Mode: 0o644, Size: int64(len(file.Data))}); err != nil {
			return nil, err
		}
		if _, err := files.Write(file.Data); err != nil {
			return nil, err
		}
	}
	err = errors.Join(files.Close(), zipper.Close())
	return packed.Bytes(), err
}
