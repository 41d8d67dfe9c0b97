package kube

import (
	"context"
	"io"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"hull.dev/hull/internal/data/object"
)

// Watcher is told what a watch sees. All calls come from one goroutine.
type Watcher interface {
	// Listed gets all that there is: at the start, and again after the watch has fallen behind.
	Listed(objects []object.Object)
	Changed(o object.Object)
	Deleted(o object.Object)
}

// Watch lists the matching objects, and follows them until ctx ends. client-go's reflector renews the stream,
// and lists again after an error. connected is called with nil when a stream is open, and with the error when an attempt fails.
func (c *Client) Watch(ctx context.Context, resource Resource, query Query, watcher Watcher, connected func(error)) {
	c.watch(ctx, resource, query, mediaTypes{}, watcher, connected)
}

// WatchNames is Watch for the metadata alone.
func (c *Client) WatchNames(ctx context.Context, resource Resource, query Query, watcher Watcher, connected func(error)) {
	c.watch(ctx, resource, query, mediaTypes{metadataOnly + "List", metadataOnly}, watcher, connected)
}

// mediaTypes are the Accept headers for the list and for the stream. Empty means plain JSON.
type mediaTypes struct{ list, item string }

func (c *Client) watch(ctx context.Context, resource Resource, query Query, accept mediaTypes, watcher Watcher, connected func(error)) {
	backoff := &wait.Backoff{Duration: 500 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: math.MaxInt32, Cap: 10 * time.Second}
	once := *c
	once.noRetries = true // The reflector retries, and meanwhile the caller must know that it is not up to date.
	calls := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			objects, version, err := once.listAt(ctx, resource, query, accept.list, everything)
			if err != nil {
				connected(err)
			}
			list := &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: version}}
			for _, o := range objects {
				list.Items = append(list.Items, runtime.RawExtension{Object: wrap(o)})
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			stream, err := c.stream(ctx, resource, query, accept.item, options)
			connected(err)
			return stream, err
		},
	}
	options := cache.ReflectorOptions{Name: resource.Kind, Backoff: backoff}
	cache.NewReflectorWithOptions(listThenWatch{calls}, &wrapped{}, watcherStore{watcher}, options).RunWithContext(ctx)
}

// stream opens one watch request.
func (c *Client) stream(
	ctx context.Context, resource Resource, query Query, accept string, options metav1.ListOptions,
) (watch.Interface, error) {
	path, err := c.pathOf(resource, query.Namespace, "")
	if err != nil {
		return nil, err
	}
	values := query.values()
	values.Set("watch", "true")
	values.Set("allowWatchBookmarks", "true")
	values.Set("resourceVersion", options.ResourceVersion)
	values.Set("timeoutSeconds", strconv.FormatInt(*options.TimeoutSeconds, 10))
	body, err := c.build(request{method: http.MethodGet, path: path, query: values, accept: accept}).Stream(ctx)
	if err != nil {
		return nil, err
	}
	reporter := apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")
	return watch.NewStreamWatcher(eventDecoder{body, jsontext.NewDecoder(body)}, reporter), nil
}

// listThenWatch keeps the reflector from streaming its first list, which older servers cannot.
type listThenWatch struct{ *cache.ListWatch }

func (listThenWatch) IsWatchListSemanticsUnSupported() bool { return true }

// wrapped is an object as the reflector takes it. Its metadata has only the resourceVersion.
type wrapped struct {
	metav1.PartialObjectMetadata
	object object.Object
}

func wrap(o object.Object) *wrapped {
	w := &wrapped{object: o}
	w.ResourceVersion = o.ResourceVersion()
	return w
}

// eventDecoder reads the events of a watch for the reflector.
type eventDecoder struct {
	body    io.Closer
	decoder *jsontext.Decoder
}

func (d eventDecoder) Decode() (watch.EventType, runtime.Object, error) {
	var event struct {
		Type   watch.EventType `json:"type"`
		Object object.Object   `json:"object"`
	}
	if err := json.UnmarshalDecode(d.decoder, &event); err != nil {
		return "", nil, err
	}
	if event.Type == watch.Error {
		status := &metav1.Status{}
		err := json.Unmarshal(event.Object.JSON(), status)
		return event.Type, status, err
	}
	return event.Type, wrap(event.Object), nil
}

func (d eventDecoder) Close() { _ = d.body.Close() }

// watcherStore adapts a Watcher to the reflector, which expects a cache. It stores nothing.
type watcherStore struct{ Watcher }

func (s watcherStore) Add(item any) error { return s.Update(item) }

func (s watcherStore) Update(item any) error {
	s.Changed(item.(*wrapped).object)
	return nil
}

func (s watcherStore) Delete(item any) error {
	s.Deleted(item.(*wrapped).object)
	return nil
}

func (s watcherStore) Replace(items []any, _ string) error {
	objects := make([]object.Object, len(items))
	for i, item := range items {
		objects[i] = item.(*wrapped).object
	}
	s.Listed(objects)
	return nil
}

func (s watcherStore) Resync() error { return nil }
