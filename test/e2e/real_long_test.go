//go:build long

package e2e

import "testing"

func TestMoreWithTheRealGardenlet(t *testing.T) {
	t.Parallel()
	playLives(t, lives[1:], newRealSeed)
}
