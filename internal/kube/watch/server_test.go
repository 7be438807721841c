package watch

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/cluster"
	"github.com/landscaper-gardenlet/landscaper-gardenlet/internal/kube/object"
)

func TestMain(m *testing.M) {
	// One of these handlers sleeps until a moment after the real time of the last error, which is decades on a fake clock.
	utilruntime.ErrorHandlers = nil
	m.Run()
}

type network int

const (
	up network = iota
	// down breaks connections and refuses new ones, and silent keeps them open with nothing on them.
	down
	silent
)

// server is the transport below the real client. It lists and watches ConfigMaps with no socket, which a fake clock needs.
type server struct {
	clusters cluster.Pair

	mutex    sync.Mutex
	network  network
	items    map[string]corev1.ConfigMap
	version  int
	watches  []chan event
	requests int
}

type event struct {
	Type   apiwatch.EventType `json:"type"`
	Object corev1.ConfigMap   `json:"object"`
}

func newServer(t *testing.T) *server {
	t.Helper()
	s := &server{items: map[string]corev1.ConfigMap{}}
	var err error
	config := &rest.Config{Host: "https://seed.invalid", Transport: s}
	if s.clusters.Seed, err = cluster.Connect(t.Context(), object.Seed, config, cluster.Kinds{Scheme: scheme.Scheme}); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *server) set(state string)   { s.change(apiwatch.Modified, "a", state) }
func (s *server) remove(name string) { s.change(apiwatch.Deleted, name, "") }

func (s *server) change(kind apiwatch.EventType, name, state string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.version++
	item := s.configMap(name)
	item.Data = map[string]string{"state": state}
	if s.items[name] = item; kind == apiwatch.Deleted {
		delete(s.items, name)
	}
	for _, events := range s.watches {
		events <- event{kind, item}
	}
}

func (s *server) configMap(name string) corev1.ConfigMap {
	return corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name, ResourceVersion: strconv.Itoa(s.version + 1)},
	}
}

func (s *server) setNetwork(to network) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, events := range s.watches {
		if to == down {
			close(events)
		}
	}
	s.network, s.watches = to, nil
}

func (s *server) RoundTrip(request *http.Request) (*http.Response, error) {
	body, network := s.answer(request)
	switch network {
	case down:
		return nil, syscall.ECONNREFUSED
	case silent:
		<-request.Context().Done()
		return nil, request.Context().Err()
	default:
		return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: body}, nil
	}
}

func (s *server) answer(request *http.Request) (io.ReadCloser, network) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if request.URL.Path == "/version" {
		return io.NopCloser(strings.NewReader(`{"gitVersion": "v1.37.2"}`)), up
	}
	if s.requests++; s.network != up {
		return nil, s.network
	}
	items, query := slices.Collect(maps.Values(s.items)), request.URL.Query()
	if !query.Has("watch") {
		list := corev1.ConfigMapList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMapList"}, Items: items}
		if list.ResourceVersion = s.configMap("").ResourceVersion; strings.Contains(request.Header.Get("Accept"), "PartialObjectMetadata") {
			list.APIVersion, list.Kind = "meta.k8s.io/v1", "PartialObjectMetadataList"
		}
		text, _ := json.Marshal(list)
		return io.NopCloser(strings.NewReader(string(text))), up
	}

	events := make(chan event, 100)
	if query.Get("sendInitialEvents") == "true" {
		for _, item := range items {
			events <- event{apiwatch.Added, item}
		}
		end := s.configMap("")
		end.Annotations = map[string]string{metav1.InitialEventsAnnotationKey: "true"}
		events <- event{apiwatch.Bookmark, end}
	}
	s.watches = append(s.watches, events)
	return stream(request.Context(), events), up
}

func stream(ctx context.Context, events <-chan event) io.ReadCloser {
	reader, writer := io.Pipe()
	go func() {
		defer writer.Close()
		for {
			select {
			case <-ctx.Done():
				return
			case next, open := <-events:
				if !open || json.NewEncoder(writer).Encode(next) != nil {
					return
				}
			}
		}
	}()
	return reader
}
