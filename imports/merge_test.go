package imports

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func loadFiles(texts ...string) (*Imports, error) {
	var files []File
	for i, text := range texts {
		files = append(files, File{Name: fmt.Sprint("file", i), Content: strings.NewReader(text)})
	}
	in, _, _, err := LoadFiles(files[0], files[1:]...)
	return in, err
}

func TestALaterFileMergesOverAnEarlierOne(t *testing.T) {
	got, err := loadFiles(header+`
componentConfiguration: {logLevel: info, logFormat: text, seedConfig: {}}
deploymentConfiguration: {podLabels: {a: b, c: d}, env: [{name: A}]}
seedBackupCredentials: {first: YQ==, gone: YQ==, stringData: {second: a, kept: a}}
registries: {a.example.com: {username: me, password: FILL_ME}}
timeout: 1m`, `
componentConfiguration: {logLevel: debug, logFormat: null}
deploymentConfiguration: {podLabels: {a: null, e: f}, env: [{name: B}]}
seedBackupCredentials: {second: Yg==, gone: null, stringData: {first: b}}
timeout: 2m`, `{"registries": {"a.example.com": {"password": "secret"}}, "timeout": null}`)
	if err != nil {
		t.Fatal(err)
	}
	want, _ := load(t, header+`
componentConfiguration: {logLevel: debug, logFormat: null, seedConfig: {}}
deploymentConfiguration: {podLabels: {c: d, e: f}, env: [{name: B}]}
seedBackupCredentials: {stringData: {first: b, second: b, kept: a}}
registries: {a.example.com: {username: me, password: secret}}`)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestErrorsNameTheirFile(t *testing.T) {
	for later, want := range map[string]string{
		"":               "file1: the imports are empty",
		"a: [":           "file1: not valid YAML",
		"sops: {mac: a}": "file1: the file is still encrypted",
		"kind: Fleet":    "file1: only the first file can be a fleet",
		"timeout: 0s":    "file0 with file1: invalid imports:\n  timeout:",
	} {
		if _, err := loadFiles(seed, later); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAFurtherFileMergesOverTheSeedThatItNames(t *testing.T) {
	load := func(further string) (*Fleet, error) {
		file := fleetHeader + "waves: [{name: all, seeds: [{imports: {" + seedNamed("a") + "}}, {imports: {" + seedNamed("b") + "}}]}]"
		_, fleet, _, err := LoadFiles(File{"fleet", strings.NewReader(file)}, File{"secrets", strings.NewReader(further)})
		return fleet, err
	}
	fleet, err := load(seedNamed("b") + "\nimagePullSecrets: [private]")
	if err != nil {
		t.Fatal(err)
	}
	if seeds := fleet.Waves[0].Seeds; len(seeds[0].Imports.ImagePullSecrets) != 0 || len(seeds[1].Imports.ImagePullSecrets) != 1 {
		t.Errorf("the seeds have %q and %q", seeds[0].Imports.ImagePullSecrets, seeds[1].Imports.ImagePullSecrets)
	}
	for _, further := range []string{seedNamed("c"), "timeout: 1m"} {
		if _, err := load(further); err == nil || !strings.Contains(err.Error(), "secrets: it names no seed of the fleet") {
			t.Errorf("%s gives %v", further, err)
		}
	}
}
