// Package preflight holds the named checks. Each is a pure function of the input and one snapshot.
package preflight

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/failure"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

// scope says when a check applies: to which purposes, and with what at hand.
type scope int

const (
	onReconcile scope = 1 << iota
	onDelete
	onTend
	needsGardener
	needsSeedCluster
	needsShoot
	// flagOnly keeps a waiver from lingering in a file.
	flagOnly

	always = onReconcile | onDelete | onTend
)

// checks is the only list of checks.
var checks = []check{
	{"identity", always | flagOnly, identity},
	{"owner", onReconcile | onDelete, owner},
	{"paused", always | needsSeedCluster, paused},
	{"version-skew", onReconcile | needsGardener | needsSeedCluster, versionSkew},
	{"upgrade-path", onReconcile | needsGardener | needsSeedCluster, upgradePath},
	{"chart-version", onReconcile | needsSeedCluster, chartVersion},
	{"networks", onReconcile | needsSeedCluster, networks},
	{"garden-ca", onReconcile | onTend | needsGardener | needsSeedCluster, gardenCA},
	{"admission", onReconcile, admission},
	{"credentials", onReconcile | needsGardener, credentials},
	{"permissions", always, permissions},
	{"shoot", always | needsShoot, shoot},
	{"in-use", onDelete | needsGardener | flagOnly, inUse},
	{"gardenlet-alive", onDelete | needsGardener | needsSeedCluster | flagOnly, gardenletAlive},
}

type check struct {
	name  string
	scope scope
	run   func(*Input, *Result)
}

// Input is all that the checks may know.
type Input struct {
	*snapshot.Snapshot
	Planned

	// KubernetesVersion is the seed cluster's. It is empty if there is none.
	KubernetesVersion string
	ChartVersion      *semver.Version
	Shoot             *gardencorev1beta1.Shoot
	// Lacking are the rights that the plan needs and we do not have.
	Lacking []string
	// Unreviewed is a cluster's refusal to tell which rights we have.
	Unreviewed error
	// Preview is true when nothing will be written, so that read-only credentials will do.
	Preview bool
}

// Planned is what making the plan has found out.
type Planned struct {
	// Foreign are objects that the plan would change although they are not ours.
	Foreign []object.Ref
	// ForeignBackup is a backup Secret that is not ours and differs from ours.
	ForeignBackup *object.Ref
	// NewBackup is a backup Secret that the plan creates.
	NewBackup *object.Ref
	// Distrust says why starting pods would lose the garden.
	Distrust string
	// Objections are the clusters' answers to dry runs that failed.
	Objections []error
}

// Outcome is how a check ended.
type Outcome string

// The outcomes.
const (
	Passed  Outcome = "passed"
	Warned  Outcome = "warned"
	Refused Outcome = "refused"
	Waived  Outcome = "waived"
	Skipped Outcome = "skipped"
)

// Result is one check's.
type Result struct {
	Name    string
	Outcome Outcome
	// Refusals each hold a cause and its remedy.
	Refusals, Warnings []string
}

func (r *Result) refuse(remedy, format string, args ...any) {
	r.Refusals = append(r.Refusals, fmt.Sprintf(format, args...)+". "+remedy)
}

func (r *Result) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// sees refuses if any of the facts could not be read, since a check that is blind must not pass.
func (r *Result) sees(unseen ...error) bool {
	unseen = slices.DeleteFunc(unseen, func(err error) bool { return err == nil })
	for _, err := range unseen {
		r.refuse("Grant that right: see docs/permissions.md.", "cannot see its facts: %v", err)
	}
	return len(unseen) == 0
}

// Report is the results of all checks that apply.
type Report []Result

// Run runs every check that applies. A waived one runs too, so that what it would refuse is still said.
func Run(in *Input, waived []string) Report {
	purpose := map[snapshot.Purpose]scope{snapshot.Reconcile: onReconcile, snapshot.Delete: onDelete, snapshot.Tend: onTend}[in.Purpose]
	var report Report
	for _, c := range checks {
		if c.scope&purpose == 0 || c.scope&needsSeedCluster != 0 && in.KubernetesVersion == "" ||
			c.scope&needsShoot != 0 && in.Shoot == nil || c.name == "identity" && in.KubernetesVersion == "" && !in.shootGone() {
			continue
		}
		result := Result{Name: c.name, Outcome: Skipped}
		if c.scope&needsGardener == 0 || !in.PlainGarden {
			c.run(in, &result)
			result.conclude(slices.Contains(waived, c.name))
		}
		report = append(report, result)
	}
	return report
}

// RunOnShoot runs the checks that can save a run from waiting for a Shoot, or from connecting to one, in vain.
func RunOnShoot(purpose snapshot.Purpose, subject *gardencorev1beta1.Shoot, waived []string) Report {
	result := Result{Name: "shoot"}
	shoot(&Input{Snapshot: &snapshot.Snapshot{Request: snapshot.Request{Purpose: purpose}}, Shoot: subject}, &result)
	result.conclude(slices.Contains(waived, result.Name))
	return Report{result}
}

func (r *Result) conclude(waived bool) {
	switch {
	case len(r.Refusals) > 0 && waived:
		r.Outcome = Waived
	case len(r.Refusals) > 0:
		r.Outcome = Refused
	case len(r.Warnings) > 0:
		r.Outcome = Warned
	default:
		r.Outcome = Passed
	}
}

// Notices are all that the user should know of checks that do not stop the run.
func (report Report) Notices() []string {
	var notices, skipped []string
	for _, result := range report {
		for _, warning := range result.Warnings {
			notices = append(notices, fmt.Sprintf("Check %s: %s", result.Name, warning))
		}
		if result.Outcome == Waived {
			notices = append(notices,
				fmt.Sprintf("Check %s is waived, and would refuse: %s", result.Name, strings.Join(result.Refusals, " ")))
		}
		if result.Outcome == Skipped {
			skipped = append(skipped, result.Name)
		}
	}
	if len(skipped) > 0 {
		notices = append(notices,
			"Integration test: skipped the checks "+strings.Join(skipped, ", ")+", and whatever else reads Gardener's API")
	}
	return notices
}

// Err lists every refusal, or is nil.
func (report Report) Err() error {
	var names, lines []string
	for _, result := range report {
		if result.Outcome != Refused {
			continue
		}
		names = append(names, result.Name)
		for _, refusal := range result.Refusals {
			lines = append(lines, result.Name+": "+refusal)
		}
	}
	if len(names) == 0 {
		return nil
	}
	waiver := "--skip-check " + strings.Join(names, " --skip-check ")
	if !slices.ContainsFunc(names, isFlagOnly) {
		waiver += ", or with skipChecks: [" + strings.Join(names, ", ") + "] in the imports"
	}
	return failure.Refused.New("refused by %s, and nothing was written:\n- %s", strings.Join(names, ", "), strings.Join(lines, "\n- ")).
		WithRemedy("Mend each as it says; docs/checks.md has more. If you are sure, waive with %s.", waiver)
}

func isFlagOnly(name string) bool {
	return slices.ContainsFunc(checks, func(c check) bool { return c.name == name && c.scope&flagOnly != 0 })
}

// Names are those of all checks.
func Names() []string {
	names := make([]string, len(checks))
	for i, c := range checks {
		names[i] = c.name
	}
	return names
}

// ValidateWaivers checks the names in the imports' skipChecks and those given by flag.
func ValidateWaivers(inFile, byFlag []string) error {
	names := Names()
	var errs []error
	for i, name := range slices.Concat(inFile, byFlag) {
		source := "--skip-check"
		if i < len(inFile) {
			source = fmt.Sprintf("skipChecks[%d]", i)
		}
		if !slices.Contains(names, name) {
			errs = append(errs, failure.Invalid.New("%s: there is no check %q; the checks are %s", source, name, strings.Join(names, ", ")))
		} else if i < len(inFile) && isFlagOnly(name) {
			errs = append(errs,
				failure.Invalid.New("%s: %s can be waived only by --skip-check, so that the waiver does not linger", source, name))
		}
	}
	return errors.Join(errs...)
}

func (in *Input) shootGone() bool {
	return in.Config != nil && in.Config.Imports.Shoot != nil && in.Shoot == nil
}
