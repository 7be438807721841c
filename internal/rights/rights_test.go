package rights

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/apply"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

func TestToWrite(t *testing.T) {
	var (
		secret    = object.Seed.Ref(object.SecretKind, "garden", "s")
		extension = object.Seed.Ref(object.ExtensionKind, "addons", "e")
		role      = object.Seed.Ref(object.RoleKind, "garden", "r")
		binding   = object.Seed.Ref(object.RoleBindingKind, "garden", "b")
	)
	change := func(action apply.Action, ref object.Ref, finalizers ...string) *apply.Change {
		manifest := object.New(ref, "v1", &rbacv1.RoleBinding{RoleRef: rbacv1.RoleRef{Kind: role.Kind, Name: role.Name}})
		manifest.SetFinalizers(finalizers)
		return &apply.Change{Action: action, Ref: ref, Live: manifest, Desired: manifest}
	}
	for name, c := range map[string]struct {
		change *apply.Change
		want   []Right
	}{
		"nothing":                        {nil, nil},
		"a create is an apply":           {change(apply.Create, secret), On(secret, "create", "patch")},
		"an update":                      {change(apply.Update, secret), On(secret, "patch")},
		"a replacement":                  {change(apply.Replace, secret), On(secret, "delete", "create", "patch")},
		"a delete":                       {change(apply.Delete, secret), On(secret, "delete")},
		"a finalizer has to be awaited":  {change(apply.Delete, secret, "held"), On(secret, "delete", "list", "watch")},
		"an Extension needs confirming":  {change(apply.Delete, extension), On(extension, "delete", "list", "watch", "patch")},
		"a role hands out rights":        {change(apply.Update, role), On(role, "patch", "escalate")},
		"so does a binding, of its role": {change(apply.Update, binding), slices.Concat(On(binding, "patch"), On(role, "bind"))},
		"deleting a role does not":       {change(apply.Delete, role), On(role, "delete")},
	} {
		if diff := cmp.Diff(c.want, ToWrite(c.change)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
