package artifact

import (
	"bytes"
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// Image builds the program for each of Linux's architectures.
func (r Release) Image(ctx context.Context, architectures ...string) (v1.ImageIndex, error) {
	index := mutate.IndexMediaType(empty.Index, types.OCIImageIndex)
	for _, architecture := range architectures {
		image, err := r.imageFor(ctx, architecture)
		if err != nil {
			return nil, err
		}
		platform := &v1.Platform{OS: "linux", Architecture: architecture}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: platform}})
	}
	return index, nil
}

func (r Release) imageFor(ctx context.Context, architecture string) (v1.Image, error) {
	files, err := r.RootFileSystem(ctx, architecture)
	if err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(files)), nil },
		tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err := mutate.ConfigFile(base, &v1.ConfigFile{
		OS: "linux", Architecture: architecture, Created: v1.Time{Time: r.Time}, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{User: "65532:65532", Entrypoint: []string{"/" + Name}, Labels: map[string]string{
			ocispec.AnnotationTitle:       Name,
			ocispec.AnnotationDescription: "Turns a Kubernetes cluster into a Gardener seed",
			ocispec.AnnotationSource:      "https://" + Module,
			ocispec.AnnotationLicenses:    "Apache-2.0",
			ocispec.AnnotationVersion:     r.Version,
			ocispec.AnnotationRevision:    r.Commit,
			ocispec.AnnotationCreated:     r.Time.Format(time.RFC3339),
		}},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}

// RootFileSystem is all that the image holds, as a tar file. The Dockerfile unpacks the same.
func (r Release) RootFileSystem(ctx context.Context, architecture string) ([]byte, error) {
	program, err := r.build(ctx, architecture)
	if err != nil {
		return nil, err
	}
	const folder = fs.ModeDir | 0o755
	return archive(
		file{"etc/", folder, nil},
		file{"etc/group", 0o644, []byte("nonroot:x:65532:\n")},
		file{"etc/passwd", 0o644, []byte("nonroot:x:65532:65532::/:/sbin/nologin\n")},
		file{"etc/ssl/", folder, nil},
		file{"etc/ssl/certs/", folder, nil},
		file{"etc/ssl/certs/ca-certificates.crt", 0o644, rootCertificates()},
		file{Name, 0o755, program})
}

func (r Release) build(ctx context.Context, architecture string) ([]byte, error) {
	folder, err := os.MkdirTemp("", Name+"-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	program := filepath.Join(folder, Name)
	build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false", "-ldflags", "-s -w -X main.version="+r.Version,
		"-o", program, "./cmd/"+Name)
	build.Dir, build.Env = r.Checkout, append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+architecture, "GOAMD64=v1", "GOARM64=v8.0")
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building for linux/%s: %w\n%s", architecture, err, output)
	}
	return os.ReadFile(program)
}

// rootCertificates are Mozilla's, as go.mod pins them. A PEM file cannot say that one is only partly trusted, so those stay out.
func rootCertificates() (text []byte) {
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return text
}
