package e2e

import (
	"testing"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
)

func TestARestoreWithoutItsRightsIsRefused(t *testing.T) {
	t.Parallel()
	scenario := scenarios(t, func(t *testing.T) *seed {
		s := newExtensionSeed(t)
		s.install()
		s.useExtensions(vault("a"))
		return s
	})
	// stateNaming writes a state file whose Extension names one object of this kind.
	stateNaming := func(t *testing.T, kind string) string {
		saved := sandbox.Document{"namespace": addonNamespace, "name": "a", "type": "vault", "uid": "1"}.Set("state.token", "example").
			SetYAML("resources", `[{name: saved, resourceRef: {apiVersion: v1, kind: `+kind+`, name: saved}}]`).
			SetYAML("objects", `[{apiVersion: v1, kind: `+kind+`, metadata: {namespace: `+addonNamespace+`, name: saved}}]`)
		state := sandbox.Document{"formatVersion": 1, "seed": "ireland", "clusterIdentity": "1", "extensions": []sandbox.Document{saved}}
		return tempFile(t, "state.json", asJSONText(t, state))
	}

	scenario("for the Extension's status", func(t *testing.T, s *seed) {
		s.useAccess(s.GardenAccess, s.grant(s.Cluster, "seed.yaml", "seed-add-ons.yaml"))
		s.run("reconcile", "--restore", stateNaming(t, "Secret")).wantRefusedBy("permissions").
			wantStderr("patch status of Extension/gardenlet-addons/a")
	})
	scenario("for an object that it brings back", func(t *testing.T, s *seed) {
		s.useAccess(s.GardenAccess, s.grant(s.Cluster, "seed.yaml", "seed-add-ons.yaml", "seed-migrate.yaml"))
		s.run("reconcile", "--restore", stateNaming(t, "ServiceAccount")).wantExit(3).wantNoWrites().
			wantStderr("ServiceAccount/gardenlet-addons/saved")
	})
}
