// Package extension is a small extension controller. Gardener's own reconciler speaks the protocol for it.
//
// Each Extension gets a random token, which only a migration can carry over: one copy is its status.state, and one is in a
// Secret that status.resources names.
package extension

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	extensioncontroller "github.com/gardener/gardener/extensions/pkg/controller/extension"
	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	"github.com/go-logr/logr"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Operation is what a controller is asked to do.
type Operation string

// The operations on an Extension.
const (
	Reconcile Operation = "reconcile"
	Delete    Operation = "delete"
	Migrate   Operation = "migrate"
	Restore   Operation = "restore"
)

// Call is one operation on one Extension.
type Call struct {
	Operation       Operation
	Namespace, Name string
	// ProviderConfig is the Extension's, in JSON.
	ProviderConfig string
	// Token is the Extension's token, though a hook sees none at the first reconciliation.
	Token string
	Time  time.Time
}

// Controller serves one type of Extension.
type Controller struct {
	extensionType string

	mu     sync.Mutex
	before func(context.Context, Call) error
	calls  []Call
}

// New returns a controller that does not run yet.
func New(extensionType string) *Controller {
	return &Controller{extensionType: extensionType}
}

// Before has hook run ahead of each operation. It may block to be slow, until its context ends, and its error becomes the
// Extension's lastError. A failed operation is retried within a second. Nil removes the hook.
func (c *Controller) Before(hook func(context.Context, Call) error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.before = hook
}

// Calls returns the operations that have succeeded, in order.
func (c *Controller) Calls() []Call {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.calls)
}

// Run serves the cluster until the context ends. The CRDs must exist.
func (c *Controller) Run(ctx context.Context, config *rest.Config, scheme *runtime.Scheme) error {
	mgr, err := manager.New(config, manager.Options{
		Scheme: scheme, Logger: logr.Discard(), Metrics: metricsserver.Options{BindAddress: "0"},
	})
	if err != nil {
		return err
	}
	live, err := client.New(config, client.Options{Scheme: scheme, Mapper: mgr.GetRESTMapper()})
	if err != nil {
		return err
	}
	if err := extensioncontroller.Add(mgr, extensioncontroller.AddArgs{
		Actuator:         actuator{c, live},
		Name:             c.extensionType,
		FinalizerSuffix:  c.extensionType,
		Type:             c.extensionType,
		ExtensionClasses: []extensionsv1alpha1.ExtensionClass{extensionsv1alpha1.ExtensionClassSeed},
		Predicates:       extensioncontroller.DefaultPredicates(ctx, mgr, false),
		ControllerOptions: controller.Options{
			MaxConcurrentReconciles: 50,
			SkipNameValidation:      new(true),
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](50*time.Millisecond, time.Second),
		},
	}); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// state is an Extension's status.state.
type state struct {
	Token string `json:"token"`
}

type actuator struct {
	*Controller
	client client.Client
}

func (a actuator) Reconcile(ctx context.Context, _ logr.Logger, ex *extensionsv1alpha1.Extension) error {
	return a.perform(ctx, Reconcile, ex, func(call *Call) error {
		secret := secretOf(ex)
		if _, err := controllerutil.CreateOrUpdate(ctx, a.client, secret, func() error {
			if len(secret.Data) == 0 {
				secret.Data = map[string][]byte{"token": []byte(rand.String(24))}
			}
			return nil
		}); err != nil {
			return err
		}
		token := string(secret.Data["token"])
		if call.Token == token {
			return nil
		}
		call.Token = token
		raw, err := json.Marshal(state{call.Token})
		if err != nil {
			return err
		}
		patch := client.MergeFrom(ex.DeepCopy())
		ex.Status.State = &runtime.RawExtension{Raw: raw}
		ex.Status.Resources = []gardencorev1beta1.NamedResourceReference{{
			Name: "token", ResourceRef: autoscalingv1.CrossVersionObjectReference{APIVersion: "v1", Kind: "Secret", Name: secret.Name},
		}}
		return a.client.Status().Patch(ctx, ex, patch)
	})
}

// Restore succeeds only if both copies of the token have arrived.
func (a actuator) Restore(ctx context.Context, _ logr.Logger, ex *extensionsv1alpha1.Extension) error {
	return a.perform(ctx, Restore, ex, func(call *Call) error {
		if call.Token == "" || len(ex.Status.Resources) == 0 {
			return errors.New("status.state or status.resources was not restored")
		}
		secret := secretOf(ex)
		if err := a.client.Get(ctx, client.ObjectKeyFromObject(secret), secret); err != nil {
			return fmt.Errorf("the Secret was not restored: %w", err)
		}
		if string(secret.Data["token"]) != call.Token {
			return errors.New("the restored Secret does not match the restored state")
		}
		return nil
	})
}

// Migrate leaves the Secret in place, for whoever migrates to read.
func (a actuator) Migrate(ctx context.Context, _ logr.Logger, ex *extensionsv1alpha1.Extension) error {
	return a.perform(ctx, Migrate, ex, func(*Call) error { return nil })
}

func (a actuator) Delete(ctx context.Context, _ logr.Logger, ex *extensionsv1alpha1.Extension) error {
	return a.perform(ctx, Delete, ex, func(*Call) error { return client.IgnoreNotFound(a.client.Delete(ctx, secretOf(ex))) })
}

func (a actuator) ForceDelete(ctx context.Context, log logr.Logger, ex *extensionsv1alpha1.Extension) error {
	return a.Delete(ctx, log, ex)
}

func (a actuator) perform(ctx context.Context, operation Operation, ex *extensionsv1alpha1.Extension, do func(*Call) error) error {
	call := Call{Operation: operation, Namespace: ex.Namespace, Name: ex.Name, Time: time.Now()}
	if ex.Spec.ProviderConfig != nil {
		call.ProviderConfig = string(ex.Spec.ProviderConfig.Raw)
	}
	if ex.Status.State != nil {
		var stored state
		if err := json.Unmarshal(ex.Status.State.Raw, &stored); err != nil {
			return err
		}
		call.Token = stored.Token
	}

	a.mu.Lock()
	before := a.before
	a.mu.Unlock()
	if before != nil {
		if err := before(ctx, call); err != nil {
			return err
		}
	}
	if err := do(&call); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.calls = append(a.calls, call)
	return nil
}

func secretOf(ex *extensionsv1alpha1.Extension) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: ex.Namespace, Name: ex.Name + "-token"}}
}
