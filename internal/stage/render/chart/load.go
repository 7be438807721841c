package chart

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/decode"
)

// maxArchiveSize limits a packed chart. Helm's loader limits what it unpacks to.
const maxArchiveSize = 16 << 20

var errTooLarge = fmt.Errorf("the archive is larger than %d MiB", maxArchiveSize>>20)

func loadPath(name string) (*helmchart.Chart, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, errors.Unwrap(err) // The caller names the path.
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.IsDir() {
		return loadArchive(file)
	}
	// Helm would read the whole folder before it misses this file.
	if _, err := os.Stat(path.Join(name, "Chart.yaml")); err != nil {
		return nil, err
	}
	folder := os.DirFS(name)
	err = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !slices.Contains(parsedExtensions, path.Ext(name)) {
			return nil // Helm reports what it cannot read, unless the chart ignores it.
		}
		data, _ := fs.ReadFile(folder, name)
		return checkEntries(&archive.BufferedFile{Name: name, Data: data})
	})
	if err != nil {
		return nil, err
	}
	return loader.LoadDir(name)
}

func loadArchive(r io.Reader) (*helmchart.Chart, error) {
	packed, err := io.ReadAll(io.LimitReader(r, maxArchiveSize+1))
	if err != nil {
		return nil, err
	}
	if len(packed) > maxArchiveSize {
		return nil, errTooLarge
	}
	files, err := unpack(packed)
	if err != nil {
		return nil, err
	}
	return loader.LoadFiles(files)
}

func unpack(packed []byte) ([]*archive.BufferedFile, error) {
	files, err := archive.LoadArchiveFiles(bytes.NewReader(packed))
	for _, file := range files {
		if err := checkEntries(file); err != nil {
			return nil, err
		}
	}
	return files, err
}

var parsedExtensions = []string{".yaml", ".yml", ".json", ".lock", ".tgz"}

// checkEntries holds a file to our limit before Helm parses it, which has none.
func checkEntries(file *archive.BufferedFile) (err error) {
	switch extension := path.Ext(file.Name); {
	case extension == ".tgz" && path.Base(path.Dir(file.Name)) == "charts":
		_, err = unpack(file.Data)
	case slices.Contains(parsedExtensions, extension):
		err = decode.CheckEntries(file.Data, decode.MaxSize)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file.Name, err)
	}
	return nil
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
