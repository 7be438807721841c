// Package model holds what the stages hand to each other. It is plain data, and reads no cluster.
package model

import (
	"cmp"
	"strings"

	"github.com/Masterminds/semver/v3"
	gardenletconfigv1alpha1 "github.com/gardener/gardener/pkg/apis/config/gardenlet/v1alpha1"
	seedmanagementv1alpha1 "github.com/gardener/gardener/pkg/apis/seedmanagement/v1alpha1"
	"github.com/gardener/gardener/pkg/utils/imagevector"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
)

// GardenerVersion is the version of the compiled-in types and chart. A test holds it equal to go.mod's.
var GardenerVersion = semver.MustParse("v1.155.2")

// Config is the completed input: all that is needed to render a gardenlet and to know its Seed.
type Config struct {
	Imports *imports.Imports
	// Image is the zero value where none is needed.
	Image Image
	// Registries gives access to the charts of the gardenlet and of the add-ons.
	Registries Registries
	// Configuration is Values typed, with Gardener's defaults.
	Configuration *gardenletconfigv1alpha1.GardenletConfiguration
	// Values is the GardenletConfiguration as given: no defaults of Gardener's, and zero values and unknown fields kept.
	Values map[string]any
	// Deployment is never nil. Where Image is known, its image has that Ref, and no repository or tag.
	Deployment *seedmanagementv1alpha1.GardenletDeployment
	// Mirrored are the overwrites of the imports with those that mirrors add. Each is empty where mirrors add none.
	Mirrored Overwrites
	// UnsetRequests are the resources whose request is null, which removes the chart's default.
	UnsetRequests []string
	// GarbledBackupKeys are the keys of seedBackupCredentials that decode to no text, and so probably were no base64.
	GarbledBackupKeys []string
	// Seed is the object that the gardenlet registers, with its defaults and its role label.
	Seed *unstructured.Unstructured
}

// ChartToPull is the reference, with no scheme, by which a gardenlet that deploys itself finds its chart. It may be empty.
func (c *Config) ChartToPull() string {
	source := strings.TrimPrefix(cmp.Or(c.Imports.Chart, c.Image.Chart), "oci://")
	if source == "" {
		return ""
	}
	mirrored, _ := c.Registries.Mirrors.Apply(source)
	return mirrored
}

// Image is a gardenlet release.
type Image struct {
	// Ref is the image's whole reference, with its port, tag and digest.
	Ref string
	// Version is the Gardener version in the image. Its Original starts with v.
	Version *semver.Version
	// Chart is the OCI reference, without a scheme, of the chart that the descriptor names, or empty.
	Chart string
	// Source is Ref before mirrors have applied. It may be empty if none has.
	Source string
	// Vectors is what the descriptor says about the images that this gardenlet deploys. It may be nil.
	Vectors *ImageVectors
}

// ImageVectors are lists of images, as they are compiled into a release. One that is not known is empty.
type ImageVectors struct {
	Gardenlet, EtcdDruid imagevector.ImageVector
}

// Overwrites are the three files by which a gardenlet replaces the entries of image vectors.
type Overwrites struct {
	Images, Components, Charts imports.Document
}
