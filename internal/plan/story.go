package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gardener/gardener/pkg/resourcemanager/controller/garbagecollector/references"
	"sigs.k8s.io/yaml"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/addon"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/apply"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/base/diff"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/bootstrap"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/snapshot"
)

// Story is a plan as the person who changed the input thinks of it: one setting changed, not one ConfigMap gone and
// another new.
type Story struct {
	// Configuration is what changes in the files that the pods mount.
	Configuration  []diff.Field
	Entries        []Entry
	RestartReasons []string
}

// Entry is what happens to one object.
type Entry struct {
	Action apply.Action
	Ref    object.Ref
	Fields []diff.Field
	// Implied is true if another part of the story tells what this object carries.
	Implied bool
}

// podFields explains the job's own marks on the pods.
var podFields = map[string]string{
	bootstrap.BootstrapAnnotation: "the gardenlet gets new credentials",
	bootstrap.StampAnnotation:     "the gardenlet gets new credentials",
	backupAnnotation:              "the backup credentials change",
	selfUpgradeAnnotation:         "the gardenlet is handed over to a Gardenlet object",
	object.OwnerLabel:             "the job adopts this gardenlet",
}

// Story tells the plan.
func (p *Reconcile) Story() Story {
	var story Story
	manifests := map[object.Ref]*object.Object{}
	for _, manifest := range p.Gardenlet {
		manifests[manifest.Ref()] = manifest
	}
	implied := story.tellConfiguration(p.Snapshot, manifests)

	for _, change := range p.Changes() {
		entry := Entry{Action: change.Action, Ref: change.Ref}
		if change.Live != nil && change.Result != nil {
			entry.Fields = object.Diff(change.Live, change.Result)
		}
		switch {
		case change == p.Deployment && change.Live != nil:
			if entry.Fields = story.tellRestart(p, entry.Fields); len(entry.Fields) == 0 && change.Action == apply.Update {
				implied = append(implied, change.Ref)
			}
		case change.Ref.GroupKind() == object.ManagedResourceKind && change.Desired != nil:
			entry.Fields = slices.DeleteFunc(entry.Fields, func(field diff.Field) bool {
				return strings.HasPrefix(field.Path, "spec.secretRefs")
			})
			entry.Fields = append(entry.Fields, p.contentChanges(change)...)
		}
		if change.Ref.GroupKind() == object.ManagedResourceKind {
			implied = slices.Concat(implied, addon.ContentRefs(change.Live), addon.ContentRefs(change.Desired))
		}
		story.Entries = append(story.Entries, entry)
	}
	for i, entry := range story.Entries {
		story.Entries[i].Implied = slices.Contains(implied, entry.Ref)
	}

	if p.Credentials.Replace || p.Credentials.Moving {
		story.Entries = slices.Insert(story.Entries, 0, Entry{Action: apply.Update, Ref: p.Credentials.KubeconfigSecret()})
	}
	if seed := object.SeedNamed(p.Snapshot.SeedName); p.Seed.Create {
		story.Entries = append(story.Entries, Entry{Action: apply.Create, Ref: seed})
	} else if fields := p.Seed.Fields; p.Seed.Differs() || p.Retries() {
		if p.Retries() {
			fields = append(fields, diff.Field{Path: "metadata.annotations[gardener.cloud/operation]", To: "reconcile"})
		}
		story.Entries = append(story.Entries, Entry{Action: apply.Update, Ref: seed, Fields: fields})
	}
	return story
}

// tellConfiguration compares what the pods mount now with what they will, and returns the objects that it has told of.
func (story *Story) tellConfiguration(s *snapshot.Snapshot, manifests map[object.Ref]*object.Object) (told []object.Ref) {
	before, after := snapshot.Mounted(s.Live(object.Deployment)), snapshot.Mounted(manifests[object.Deployment])
	if before == nil {
		return nil
	}
	volumes := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	for _, volume := range slices.Compact(slices.Sorted(slices.Values(volumes))) {
		old, next := before[volume], after[volume]
		if old == next || old.GroupKind() == object.SecretKind || next.GroupKind() == object.SecretKind {
			continue
		}
		from, to := fileIn(s.Live(old)), fileIn(manifests[next])
		if volume != snapshot.ConfigVolume {
			name := strings.TrimPrefix(volume, "gardenlet-")
			from, to = map[string]any{name: from}, map[string]any{name: to}
		}
		story.Configuration = append(story.Configuration, diff.Fields(from, to)...)
		told = append(told, old, next)
	}
	return told
}

// fileIn is the decoded content of a ConfigMap's only file.
func fileIn(configMap *object.Object) (content any) {
	files, _ := configMap.Field("data").(map[string]any)
	for _, file := range files {
		if text, _ := file.(string); yaml.Unmarshal([]byte(text), &content) != nil {
			return text
		}
	}
	return content
}

// tellRestart gives the reasons for a restart, and returns those of the Deployment's fields that are news beside them.
func (story *Story) tellRestart(p *Reconcile, fields []diff.Field) (news []diff.Field) {
	var reasons []string
	for _, field := range fields {
		onPods := strings.HasPrefix(field.Path, "spec.template.")
		reason := "the pod template changes"
		for key, explained := range podFields {
			if onPods && strings.Contains(field.Path, key) {
				reason = explained
			}
		}
		switch {
		case strings.Contains(field.Path, references.AnnotationKeyPrefix), strings.Contains(field.Path, "volumes[gardenlet-"):
			reason = "the configuration changes"
		case strings.HasSuffix(field.Path, ".image"):
			reason, news = "the image changes", append(news, field)
		case !onPods || !strings.Contains(field.Path, object.Prefix):
			news = append(news, field)
		}
		if onPods {
			reasons = append(reasons, reason)
		}
	}
	if p.Deployment.Action == apply.Replace {
		reasons = append(reasons, "the Deployment has to be made anew")
	}
	story.RestartReasons = slices.Compact(slices.Sorted(slices.Values(reasons)))
	return news
}

// contentChanges compares the objects that a ManagedResource delivers.
func (p *Reconcile) contentChanges(resource *apply.Change) []diff.Field {
	unpacked := map[object.Ref]*object.Object{}
	for _, change := range p.Changes() {
		unpacked[change.Ref] = change.Desired
	}
	contentOf := func(resource *object.Object) map[string]*object.Object {
		objects := map[string]*object.Object{}
		for _, ref := range addon.ContentRefs(resource) {
			for _, delivered := range addon.Unpack(cmp.Or(unpacked[ref], p.Snapshot.Live(ref))) {
				objects[delivered.Ref().String()] = delivered
			}
		}
		return objects
	}

	var fields []diff.Field
	before, after := contentOf(resource.Live), contentOf(resource.Desired)
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if before[name] == nil {
			fields = append(fields, diff.Field{Path: name, To: "(new)"})
			continue
		}
		for _, field := range object.Diff(before[name], after[name]) {
			field.Path = name + " " + field.Path
			fields = append(fields, field)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if after[name] == nil {
			fields = append(fields, diff.Field{Path: name, From: "(delivered)"})
		}
	}
	return fields
}
