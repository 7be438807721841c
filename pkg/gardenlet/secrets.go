package gardenlet

import (
	"github.com/landscaper-gardenlet/landscaper-gardenlet/imports"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kubeconfig"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/progress"
)

// hideCredentials tells the log what to remove from the words of others that it quotes.
func (j *Job) hideCredentials(in *imports.Imports) {
	for _, value := range in.SeedBackupCredentials {
		j.log.Hide(string(value))
	}
	if in.Registry != nil {
		j.log.Hide(in.Registry.Password)
	}
	if gardenlet, err := kubeconfig.Parse([]byte(in.GardenletKubeconfig)); err == nil {
		j.log.Hide(string(gardenlet.KeyData), gardenlet.BearerToken)
	}
	if in.DeploymentConfiguration != nil {
		for _, variable := range in.DeploymentConfiguration.Env {
			if progress.NamesSecret(variable.Name) {
				j.log.Hide(variable.Value)
			}
		}
	}
}
