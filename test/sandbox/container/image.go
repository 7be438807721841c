package container

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/isolate"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/node"
)

// Unpack pulls this machine's variant of an image into a folder, and returns its configuration.
func Unpack(ctx context.Context, image, root string, options ...remote.Option) (*v1.Config, error) {
	reference, err := name.ParseReference(image)
	if err != nil {
		return nil, err
	}
	pulled, err := remote.Image(reference,
		slices.Concat(options, []remote.Option{remote.WithContext(ctx), remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH})})...)
	if err != nil {
		return nil, err
	}
	config, err := pulled.ConfigFile()
	if err != nil {
		return nil, err
	}
	files := mutate.Extract(pulled)
	defer files.Close()
	for archive := tar.NewReader(files); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return &config.Config, nil
		}
		if err == nil {
			err = extract(header, archive, filepath.Join(root, filepath.Clean("/"+header.Name)))
		}
		if err != nil {
			return nil, err
		}
	}
}

func extract(header *tar.Header, content io.Reader, path string) error {
	if header.Typeflag == tar.TypeDir {
		return os.MkdirAll(path, header.FileInfo().Mode())
	}
	data, err := io.ReadAll(content)
	return errors.Join(err, os.WriteFile(path, data, header.FileInfo().Mode()))
}

// fromImage gives the spec the files of the container's image, and what that and the pod say of its user and its command.
func fromImage(ctx context.Context, c *node.Container, spec *isolate.Spec, options []remote.Option) error {
	config, err := Unpack(ctx, c.Spec.Image, spec.Root, options...)
	if err != nil {
		return err
	}
	if _, err := fmt.Sscanf(cmp.Or(config.User, "0:0"), "%d:%d", &spec.UID, &spec.GID); err != nil {
		return fmt.Errorf("the image's user %q is not numeric: %w", config.User, err)
	}
	pod := ptr.Deref(c.Pod.Spec.SecurityContext, corev1.PodSecurityContext{})
	spec.UID, spec.GID = int(ptr.Deref(pod.RunAsUser, int64(spec.UID))), int(ptr.Deref(pod.RunAsGroup, int64(spec.GID)))
	if spec.Env = slices.Concat(config.Env, spec.Env); len(c.Spec.Command) == 0 {
		spec.Args = slices.Concat(config.Entrypoint, c.Spec.Args)
	}
	if own := c.Spec.SecurityContext; own != nil && ptr.Deref(own.ReadOnlyRootFilesystem, false) {
		spec.Writable = []string{c.Spec.TerminationMessagePath}
	}
	return nil
}
