package input

import (
	"cmp"
	"errors"
	"strings"

	seedmanagementv1alpha1 "github.com/gardener/gardener/pkg/apis/seedmanagement/v1alpha1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/decode"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/stage/input/descriptor"
)

// defaultRepository is where Gardener publishes the image. A test holds it equal to the embedded chart's.
const defaultRepository = "europe-docker.pkg.dev/gardener-project/releases/gardener/gardenlet"

// ErrNoImage means that neither a descriptor nor the imports name a gardenlet version.
var ErrNoImage = errors.New("no gardenlet image")

// Image returns the image to run: the descriptor's, or with no descriptor the one in the imports, and either from its mirror.
func Image(in *imports.Imports, fromDescriptor *model.Image) (model.Image, error) {
	image, err := chooseImage(in, fromDescriptor)
	if mirrored, key := model.Mirrors(in.Mirrors).Apply(image.Ref); err == nil && key != "" {
		image.Source, image.Ref = image.Ref, mirrored
	}
	return image, err
}

func chooseImage(in *imports.Imports, fromDescriptor *model.Image) (model.Image, error) {
	var choice imageChoice
	if in.Parent != nil {
		choice.apply(imageOf(in.Parent.DeploymentConfiguration), field.NewPath("parent", deploymentKey, "image"))
	}
	choice.apply(imageOf(in.DeploymentConfiguration), field.NewPath(deploymentKey, "image"))

	version := descriptor.ParseVersion(choice.reference.Tag)
	switch {
	case choice.versionPath == nil:
	case fromDescriptor != nil:
		choice.fault(choice.versionPath, "names a version, but that comes from the component descriptor: set only repository, for a mirror")
	case version == nil:
		choice.fault(choice.versionPath, "must have a version such as %s as its tag; @sha256:... may follow", model.GardenerVersion.Original())
	}
	if err := decode.Invalid(subject, choice.faults); err != nil {
		return model.Image{}, err
	}

	switch {
	case fromDescriptor != nil:
		image, reference := *fromDescriptor, descriptor.Split(fromDescriptor.Ref)
		reference.Repository = cmp.Or(choice.reference.Repository, reference.Repository)
		image.Ref = reference.String()
		return image, nil
	case version == nil:
		return model.Image{}, failure.Invalid.New("%w: there is no component descriptor, and %s.image names no version",
			ErrNoImage, deploymentKey).WithRemedy("Pass --component-descriptor, or set %s.image.tag.", deploymentKey)
	}
	choice.reference.Repository = cmp.Or(choice.reference.Repository, defaultRepository)
	return model.Image{Ref: choice.reference.String(), Version: version}, nil
}

// imageChoice is what the imports say about the image.
type imageChoice struct {
	reference descriptor.Reference
	// versionPath is the field that gave the tag and digest, if any did.
	versionPath *field.Path
	faults      field.ErrorList
}

// apply lays one image section over the choice so far.
func (c *imageChoice) apply(image seedmanagementv1alpha1.Image, path *field.Path) {
	if image.Ref != nil {
		c.reference, c.versionPath = descriptor.Split(*image.Ref), path.Child("ref")
		if image.Repository != nil || image.Tag != nil {
			c.fault(c.versionPath, "cannot be set together with repository or tag")
		} else if !c.reference.Valid() {
			c.fault(c.versionPath, "is not a valid image reference")
		}
		return
	}
	if image.Repository != nil {
		c.reference.Repository = *image.Repository
		if bare := (descriptor.Reference{Repository: c.reference.Repository}); descriptor.Split(c.reference.Repository) != bare || !bare.Valid() {
			c.fault(path.Child("repository"), "must be a repository such as registry.example.com/gardenlet, with no tag or digest")
		}
	}
	if image.Tag != nil {
		c.versionPath = path.Child("tag")
		c.reference.Tag, c.reference.Digest, _ = strings.Cut(*image.Tag, "@")
		// Gardener's tags start with v. A registry that has others is named by ref, which is taken as written.
		if version := descriptor.ParseVersion(c.reference.Tag); version != nil {
			c.reference.Tag = version.Original()
			if !(descriptor.Reference{Repository: "gardenlet", Tag: c.reference.Tag, Digest: c.reference.Digest}).Valid() {
				c.fault(c.versionPath, "is not a valid tag or digest")
			}
		}
	}
}

func (c *imageChoice) fault(path *field.Path, format string, args ...any) {
	c.faults = decode.Followed(c.faults, field.ErrorList{decode.Fault(path, format, args...)})
}

func imageOf(deployment *seedmanagementv1alpha1.GardenletDeployment) seedmanagementv1alpha1.Image {
	if deployment == nil || deployment.Image == nil {
		return seedmanagementv1alpha1.Image{}
	}
	return *deployment.Image
}
