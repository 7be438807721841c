package e2e

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/extension"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/test/sandbox/proxy"
)

// extensionSeed is a seed with a controller for the type vault.
type extensionSeed struct {
	*seed
	controller *extension.Controller
}

func newExtensionSeed(t *testing.T) extensionSeed {
	s := newAddonSeed(t).withNamespaces(addonNamespace)
	return extensionSeed{s, s.RunExtension("vault")}
}

func vault(name string) sandbox.Document { return sandbox.Document{"type": "vault", "name": name} }

func (s extensionSeed) use(extensions ...sandbox.Document) { s.imports["extensions"] = extensions }

// extension is nil if there is none.
func (s extensionSeed) extension(name string) *extensionsv1alpha1.Extension {
	s.t.Helper()
	return find[extensionsv1alpha1.Extension](s.t, s.Cluster, addonNamespace+"/"+name)
}

// fail has the controller report an error for one operation.
func (s extensionSeed) fail(operation extension.Operation) {
	s.controller.Before(func(_ context.Context, call extension.Call) error {
		if call.Operation == operation {
			return errors.New("the vault is sealed")
		}
		return nil
	})
}

// hold keeps the controller from finishing anything until release is called.
func (s extensionSeed) hold() (release func()) {
	held, release := context.WithCancel(s.t.Context())
	s.controller.Before(func(context.Context, extension.Call) error {
		<-held.Done()
		return nil
	})
	return release
}

// pairUp lets the controller finish an operation on a and b only once it is at work on both.
func (s extensionSeed) pairUp(a, b string) {
	var arrived sync.Map
	s.controller.Before(func(ctx context.Context, call extension.Call) error {
		arrived.Store(call.Name, true)
		return sandbox.Eventually(ctx, func() error {
			if _, ok := arrived.Load(map[string]string{a: b, b: a}[call.Name]); !ok && (call.Name == a || call.Name == b) {
				return errors.New("the other has not been asked")
			}
			return nil
		})
	})
	s.t.Cleanup(func() { s.controller.Before(nil) })
}

func lastCall(t *testing.T, controller *extension.Controller, name string) extension.Call {
	t.Helper()
	for _, call := range slices.Backward(controller.Calls()) {
		if call.Name == name {
			return call
		}
	}
	t.Fatalf("the controller has never served %s", name)
	return extension.Call{}
}

func TestExtensions(t *testing.T) {
	t.Parallel()
	s := newExtensionSeed(t)
	early := vault("early").Set("lifecycle", sandbox.Document{"reconcile": "BeforeGardenlet", "delete": "Last"})
	a, b := vault("a"), vault("b")
	s.use(early, a, b)

	s.scene("on a new cluster all come after the gardenlet, and in parallel", func(*testing.T) {
		s.pairUp("a", "b")
		s.install().wantStderr("BeforeGardenlet extensions come after it").wantInOrder("deployments/", "extensions/gardenlet-addons/early")
		s.install().wantNoWrites()
	})
	s.scene("later the gardenlet waits for one phase, and the other for the gardenlet", func(t *testing.T) {
		release := s.hold()
		early.Set("providerConfig.size", 1)
		a.Set("providerConfig.size", 1)
		s.imports.Set("componentConfiguration.logLevel", "debug")
		if plan := s.run("plan").wantExit(0).wantStdout("Extension/gardenlet-addons/a", "size"); strings.Contains(plan.stdout, "timestamp") {
			t.Error("the plan shows the job's bookkeeping")
		}
		generation, j := s.deployment().Generation, s.operation("RECONCILE").start()
		j.awaitLog("gardenlet-addons/early to be ready: its controller is at work")
		if s.deployment().Generation != generation {
			t.Error("the gardenlet did not wait")
		}
		release()
		r := j.wait().wantExit(0).wantInOrder("extensions/gardenlet-addons/early", "deployments/", "extensions/gardenlet-addons/a")
		if got := lastCall(t, s.controller, "a").ProviderConfig; got != `{"size":1}` {
			t.Errorf("at exit 0 the controller has seen %q", got)
		}
		if touched := r.writes().Where(func(r proxy.Request) bool { return r.Name == "b" }); len(touched) > 0 {
			t.Errorf("an unchanged extension was written:\n%s", touched)
		}
	})
	s.scene("an earlier success is no answer, and each has its own timeout", func(*testing.T) {
		release := s.hold()
		a.Set("timeout", "1s")
		s.reconcile().wantExit(5).wantStderr("waiting for Extension/gardenlet-addons/a to be ready", "longer timeout than 1s")
		release()
		a.Delete("timeout")
	})
	s.scene("an error that passes is no failure", func(*testing.T) {
		s.fail(extension.Reconcile)
		j := s.operation("RECONCILE").start()
		j.awaitLog("the vault is sealed")
		s.controller.Before(nil)
		j.wait().wantExit(0)
	})
	s.scene("one that no controller serves is named as such", func(*testing.T) {
		unserved := sandbox.Document{"type": "unserved"}
		s.use(early, a, b, unserved)
		s.wantAddonTimeout(unserved, "Extension/gardenlet-addons/unserved", `no controller has picked it up: is one installed for type "unserved"`)
		s.run("status").wantExit(5).wantStdout("gardenlet-addons/unserved: no controller", "gardenlet-addons/a: ready")
	})
	s.scene("another type needs another name", func(*testing.T) {
		s.use(early, a, vault("b").Set("type", "other"))
		s.reconcile().wantExit(2).wantNoWrites().wantStderr(`has the type "vault", which cannot become "other"`)
	})
	s.scene("stale ones of ours go in their phases, and another's is never touched", func(t *testing.T) {
		must(t, s.Cluster.ApplyYAML(t.Context(), `{apiVersion: extensions.gardener.cloud/v1alpha1, kind: Extension,
  metadata: {namespace: gardenlet-addons, name: foreign}, spec: {type: other, class: seed}}`))
		version := s.extension("foreign").ResourceVersion
		s.use(early, a, b, vault("foreign"))
		s.reconcile().wantExit(3).wantNoWrites().wantStderr("owner", "did not make Extension/gardenlet-addons/foreign")
		s.run("migrate", "--state", filepath.Join(t.TempDir(), "state")).wantExit(2).wantNoWrites()

		s.use()
		s.pairUp("a", "b")
		s.install().wantInOrder("delete extensions/gardenlet-addons/a", "delete extensions/gardenlet-addons/early")
		for _, name := range []string{"early", "a", "b"} {
			if s.extension(name) != nil || lastCall(t, s.controller, name).Operation != extension.Delete {
				t.Errorf("%s was not deleted by its controller", name)
			}
		}
		if s.extension("unserved") != nil || s.extension("foreign").ResourceVersion != version {
			t.Error("want the unserved one gone, and the foreign one as it was")
		}
		s.install().wantNoWrites()
	})
	s.scene("a killed run is finished by the next", func(t *testing.T) {
		killAfterSome(s.seed, 3, func(int) *job {
			s.use(a)
			return s.operation("RECONCILE")
		}, func(n int) {
			s.install()
			if got := lastCall(t, s.controller, "a").Operation; got != extension.Reconcile {
				t.Errorf("the last operation is %s", got)
			}
			s.use()
			if s.operation("RECONCILE").killAfterWrite(n).exit == -1 {
				expireLock(s.seed)
			}
			if s.install(); s.extension("a") != nil {
				t.Error("the extension is still there")
			}
		})
	})
}

func TestALastingErrorFailsEarly(t *testing.T) {
	t.Parallel()
	s := newExtensionSeed(t)
	s.use(vault("a").Set("timeout", "10m"))
	s.fail(extension.Reconcile)
	const lasting = "Extension/gardenlet-addons/a has been failing for 30s"
	s.reconcile().wantExit(5).wantStderr(lasting, "the vault is sealed")

	s.scene("the next run asks again, and does not take the old error for the answer", func(t *testing.T) {
		release := s.hold()
		// Times in a status are whole seconds, and the job's clock may be one behind.
		eventually(t, "the error is in the past", func() bool {
			return time.Since(s.extension("a").Status.LastError.LastUpdateTime.Time) > 2*time.Second
		})
		j := s.operation("RECONCILE").start()
		j.awaitLog("updated Extension/gardenlet-addons/a")
		j.awaitLog("Waiting for Extension/gardenlet-addons/a")
		release()
		if r := j.wait().wantExit(0); strings.Contains(r.stderr, "sealed") {
			t.Error("the old error was taken for the answer")
		}
	})
	if !long() {
		return
	}
	s.scene("in migrate and delete too", func(t *testing.T) {
		s.fail(extension.Delete)
		s.delete().wantExit(5).wantStderr(lasting, "the vault is sealed")
		s.controller.Before(nil)
		s.use(vault("b"))
		s.install()
		s.fail(extension.Migrate)
		s.run("migrate", "--state", filepath.Join(t.TempDir(), "state")).wantExit(5).
			wantStderr("b has been failing for 30s", "the vault is sealed")
	})
}

func TestMigrateAndRestore(t *testing.T) {
	t.Parallel()
	from, to := newExtensionSeed(t), newExtensionSeed(t)
	extensions := []sandbox.Document{vault("a").Set("lifecycle.migrate", "Last"), vault("b").Set("lifecycle.reconcile", "BeforeGardenlet")}
	from.use(extensions...)
	to.use(extensions...)
	from.install()
	tokens := map[string]string{"a": lastCall(t, from.controller, "a").Token, "b": lastCall(t, from.controller, "b").Token}
	state := filepath.Join(t.TempDir(), "state.json")

	// forget removes what the controller leaves behind, so that only the file can bring it back.
	forget := func(s extensionSeed) {
		if s.extension("a") != nil || s.extension("b") != nil {
			s.t.Fatal("an extension is still in the old cluster")
		}
		must(s.t, s.Cluster.DeleteAllOf(s.t.Context(), &corev1.Secret{}, client.InNamespace(addonNamespace)))
	}
	wantRestored := func(s extensionSeed) {
		s.t.Helper()
		for name, token := range tokens {
			// Gardener's reconciler may follow a restore with a reconciliation.
			calls := slices.DeleteFunc(s.controller.Calls(), func(call extension.Call) bool {
				return call.Name != name || call.Operation == extension.Reconcile && call.Token == token
			})
			if last := len(calls) - 1; last < 0 || calls[last].Operation != extension.Restore || calls[last].Token != token {
				s.t.Fatalf("the calls are %+v, want a restore with the token %s last", calls, token)
			}
		}
	}

	const awkward = `{"big":9007199254740993,"nothing":null,"token":"`
	from.scene("migrate writes the file before it deletes anything", func(t *testing.T) {
		a := from.extension("a")
		a.Status.State = &runtime.RawExtension{Raw: []byte(awkward + tokens["a"] + `"}`)}
		must(t, from.Cluster.Status().Update(t.Context(), a))
		from.run("migrate", "--state", filepath.Join(state, "absent", "state")).wantExit(2).wantNoWrites().wantStderr("cannot be written")

		from.Traffic.Intercept(func(r proxy.Request) proxy.Fault {
			if r.Verb == "delete" && r.Resource == "extensions" {
				content, _ := os.ReadFile(state)
				if !strings.Contains(string(content), tokens["a"]) || !strings.Contains(string(content), tokens["b"]) {
					t.Errorf("%s came before the file was complete", r)
				}
			}
			return proxy.NoFault
		})
		defer from.Traffic.Intercept(nil)
		r := from.run("migrate", "--state", state, "--log-level", "debug").wantExit(0).wantStdout("gardenlet-addons/a, gardenlet-addons/b").
			wantInOrder("patch extensions/gardenlet-addons/b", "patch extensions/gardenlet-addons/a", "delete extensions/")
		if strings.Contains(r.stdout+r.stderr, tokens["a"]) {
			t.Error("the state is in the output")
		}
		if info, err := os.Stat(state); err != nil || info.Mode() != 0o600 {
			t.Errorf("the file: %v, %v", info, err)
		}
		for name := range tokens {
			if got := lastCall(t, from.controller, name).Operation; got != extension.Migrate {
				t.Errorf("the last operation of %s is %s", name, got)
			}
		}
		from.run("migrate", "--state", state).wantExit(0).wantNoWrites()
		forget(from)
	})
	to.scene("restore brings it to life on a new cluster", func(t *testing.T) {
		to.use(extensions[0])
		to.run("reconcile", "--restore", state).wantExit(2).wantNoWrites().wantStderr("the state file has Extension/gardenlet-addons/b")
		to.use(extensions...)
		to.run("reconcile", "--restore", state).wantExit(0)
		wantRestored(to)
		if got := string(to.extension("a").Status.State.Raw); !strings.HasPrefix(got, awkward) {
			t.Errorf("the state has become %s", got)
		}
		to.run("reconcile", "--restore", state).wantExit(0).wantNoWrites()
		to.install().wantNoWrites()
		to.run("migrate", "--state", state).wantExit(2).wantNoWrites().wantStderr("holds the state of seed " + from.Name)
	})
	from.scene("neither overwrites a state", func(*testing.T) {
		from.install()
		from.run("migrate", "--state", state).wantExit(2).wantNoWrites().wantStderr("holds the state of an earlier Extension")
		from.run("reconcile", "--restore", state).wantExit(2).wantNoWrites().wantStderr("a restore would overwrite its state")
	})

	// Each round takes the state out of the second cluster, and puts it back.
	s := to
	migrate := func() *job { return s.command("migrate", "--state", state) }
	restore := func() *job { return s.command("reconcile", "--restore", state) }
	s.scene("a killed migrate loses nothing", func(t *testing.T) {
		killAfterSome(s.seed, 8, func(int) *job {
			must(t, os.Remove(state))
			return migrate()
		}, func(int) {
			migrate().run().wantExit(0)
			forget(s)
			restore().run().wantExit(0)
			wantRestored(s)
		})
	})
	s.scene("a killed restore loses nothing", func(t *testing.T) {
		killAfterSome(s.seed, 10, func(int) *job {
			must(t, os.Remove(state))
			migrate().run().wantExit(0)
			forget(s)
			return restore()
		}, func(int) {
			restore().run().wantExit(0)
			wantRestored(s)
		})
	})
}
