package sandbox

import (
	"os"
	"path/filepath"
)

// FleetFile returns a fleet that reaches the garden as this seed does. Its seeds' files are those that WriteForFleet makes.
func (s *Seed) FleetFile(waves ...Document) Document {
	return Document{"apiVersion": "gardenlet.gardener.landscaper.gardener.cloud/v1alpha1", "kind": "Fleet"}.
		Set("defaults.gardenCluster", Target("garden", s.GardenAccess)).Set("waves", waves)
}

// Wave returns an entry of a fleet's waves.
func Wave(name string, seeds ...*Seed) Document {
	var entries []Document
	for _, s := range seeds {
		entries = append(entries, Document{"file": filepath.Join("seeds", s.Name+".yaml")})
	}
	return Document{"name": name, "seeds": entries}
}

// WriteForFleet puts the seed's imports, less the way to the garden, into the folder of a fleet's file.
func (s *Seed) WriteForFleet(folder string, imports Document) error {
	if err := os.MkdirAll(filepath.Join(folder, "seeds"), 0o700); err != nil {
		return err
	}
	return writeFiles(filepath.Join(folder, "seeds"), map[string][]byte{s.Name + ".yaml": []byte(imports.Clone().Delete("gardenCluster").YAML())})
}
