package artifact

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/registry"
)

// Chart is the Job chart, with the given image as its default.
func (r Release) Chart(image string) (v1.Image, error) {
	chart, err := loader.LoadDir(filepath.Join(r.Checkout, "charts", Name))
	if err != nil {
		return nil, err
	}
	chart.Metadata.Version, chart.Metadata.AppVersion = strings.TrimPrefix(r.Version, "v"), r.Version
	chart.ModTime, chart.SchemaModTime = r.Time, r.Time
	for _, f := range slices.Concat(chart.Raw, chart.Templates, chart.Files) {
		if f.ModTime = r.Time; f.Name != chartutil.ValuesfileName {
			continue
		}
		before, after, found := bytes.Cut(f.Data, []byte("\nimage: \"\"\n"))
		if !found {
			return nil, errors.New("the chart's values have no empty image to fill in")
		}
		f.Data = fmt.Appendf(nil, "%s\nimage: %q\n%s", before, image, after)
	}

	folder, err := os.MkdirTemp("", Name+"-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	path, err := chartutil.Save(chart, folder)
	if err != nil {
		return nil, err
	}
	content, readErr := os.ReadFile(path)
	metadata, encodeErr := json.Marshal(chart.Metadata)
	if err := errors.Join(readErr, encodeErr); err != nil {
		return nil, err
	}
	return blobs{{registry.ConfigMediaType, metadata}, {registry.ChartLayerMediaType, content}}.image()
}
