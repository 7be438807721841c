package plan

import (
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/known"
)

// working has a ready pod report on the Seed, and asks for a rollback of whatever comes next.
func working(s *situation) {
	controlled := []metav1.OwnerReference{{Controller: new(true)}}
	s.facts.View.ReplicaSets = []appsv1.ReplicaSet{{ObjectMeta: metav1.ObjectMeta{OwnerReferences: controlled}}}
	s.facts.View.Pods = []corev1.Pod{{
		ObjectMeta: metav1.ObjectMeta{Name: "leader", OwnerReferences: controlled},
		Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
	}}
	s.edit(seedRef, "status: {gardener: {name: leader, version: v1.155.2}}")
	s.facts.Setting.RollbackOnFailure = true
	toVersion("v1.155.2")(s)
}

func toVersion(version string) func(*situation) {
	return func(s *situation) { s.desired.Config.Image.Version = semver.MustParse(version) }
}

func crashed(s *situation) { s.facts.View.Pods = nil }

func TestRollback(t *testing.T) {
	const (
		change = `
			update inventory
			create ConfigMap/config-2
			update Deployment`
		waitOrGoBack = `
			expect Seed, wait Deployment until healthy
			else update Deployment
			else wait Deployment until healthy
			else delete ConfigMap/config-2
			else update inventory
			else delete checkpoint
			delete checkpoint`
		prune = `
			delete ConfigMap/config-1
			update inventory`
		withoutRollback = change + "\nexpect Seed, wait Deployment until healthy" + prune
	)
	debug := configured("logLevel: debug")
	backToTheFirst := func(t *testing.T, plan *model.Plan) {
		recovery := plan.Steps[slices.IndexFunc(plan.Steps, func(step model.Step) bool { return step.OnFailure != nil })].OnFailure
		if mounted := model.Mounted(recovery.Steps[0].Actions()[0].Manifest)[model.ConfigVolume]; mounted.Name != "config-1" || !plan.RollsBack {
			t.Errorf("it goes back to %s", mounted)
		}
	}
	none := func(reason string) func(*testing.T, *model.Plan) {
		return func(t *testing.T, plan *model.Plan) {
			if plan.RollsBack || !strings.Contains(plan.NoRollback, reason) {
				t.Errorf("it rolls back: %t, for the reason %q, want %q", plan.RollsBack, plan.NoRollback, reason)
			}
		}
	}
	runTable(t, (*situation).reconcile, map[string]row{
		"nothing is saved when nothing changes": {given: installed(working), want: onlyWaits},
		"the way back is saved first": {
			given: installed(working, debug, toVersion("v1.155.3")), also: backToTheFirst, want: "create checkpoint" + change + waitOrGoBack + prune,
		},
		"a killed run's checkpoint leads back past its own change": {
			given: installed(working, debug, killedBefore(known.BesideGardenlet(object.ConfigMapKind, "config-2")), func(s *situation) {
				plan, _ := s.reconcile()
				s.store(plan.Steps[0].Actions())
			}, crashed),
			also: backToTheFirst,
			want: strings.NewReplacer("expect Seed, ", "", "else wait", "else patch Seed\nelse wait").Replace(waitOrGoBack) + prune,
		},
		"not over a minor version": {given: installed(working, debug, toVersion("v1.156.0")), also: none("another minor version"), want: withoutRollback},
		"not to pods that crash":   {given: installed(working, debug, crashed), also: none("no working gardenlet"), want: withoutRollback},
	})
}

func TestStartingPodsWriteTheSeedAlone(t *testing.T) {
	s := newSituation(model.Full)
	s.install()
	s.edit(seedRef, "{metadata: {labels: {team: a}}, spec: {taints: [{key: incident}], settings: {scheduling: {visible: false}}}}")
	s.configure("seedConfig: {spec: {taints: [{key: gitops}]}}")
	plan, err := s.reconcile()
	if err != nil {
		t.Fatal(err)
	}
	seed := plan.Start.Seed
	if taints := seed.Field("spec", "taints").([]any); len(taints) != 1 || seed.Field(visiblePath...) != true || seed.GetLabels()["team"] != "" {
		t.Errorf("the pods are said to write %v", seed.Object)
	}
	if want := []string{`the taint "incident"`, "settings.scheduling.visible: false"}; !slices.Equal(plan.Start.Cordon, want) {
		t.Errorf("the cordon is %q, want %q", plan.Start.Cordon, want)
	}
}
