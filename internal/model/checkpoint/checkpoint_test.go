package checkpoint

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/model/known"
)

func stored(content []byte) *object.Object {
	return object.New(known.Checkpoint, "v1", &corev1.Secret{Data: map[string][]byte{"checkpoint.json": content}})
}

func TestFormat1OpensWhole(t *testing.T) {
	content, err := os.ReadFile("testdata/format-1.json")
	if err != nil {
		t.Fatal(err)
	}
	saved := Parse(stored(content))
	var want, got any
	_, _ = json.Unmarshal(content, &want), json.Unmarshal(saved.Manifest("eu-1").Data(contentKey), &got)
	if diff := cmp.Diff(want, got); diff != "" || want == nil {
		t.Errorf("(-stored +written again):\n%s", diff)
	}
	if service := saved.Find(known.BesideGardenlet(object.ServiceKind, "gardenlet")).Manifest(); service.Text("spec", "clusterIP") != "None" {
		t.Errorf("the Service is %v", service)
	}
	if later := bytes.Replace(content, []byte(`"formatVersion": 1`), []byte(`"formatVersion": 2`), 1); Parse(stored(later)) != nil || Parse(nil) != nil {
		t.Error("a later format, or no Secret, gives a checkpoint")
	}
}

func TestTheEarliestStateOfAnObjectIsKept(t *testing.T) {
	saved := &Checkpoint{}
	saved.Add(known.Checkpoint, nil)
	if saved.Add(known.Checkpoint, stored(nil)).Manifest() != nil || len(saved.Objects) != 1 {
		t.Errorf("the entries are %+v", saved.Objects)
	}
}
