package model

import (
	"fmt"

	"github.com/Masterminds/semver/v3"
)

// HasEmbeddedMinor reports whether the embedded chart fits a gardenlet of this version.
func HasEmbeddedMinor(version *semver.Version) bool {
	return version.Major() == GardenerVersion.Major() && version.Minor() == GardenerVersion.Minor()
}

// NeedsOwnChart is the warning for a gardenlet that it does not fit.
func NeedsOwnChart(version *semver.Version) string {
	return fmt.Sprintf("gardenlet %s needs its own chart, since the embedded one is of %s: set chart, or pass a descriptor that names one",
		version.Original(), GardenerVersion.Original())
}
