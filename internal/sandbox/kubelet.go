package sandbox

import (
	"context"
	"sync"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

const kubeletWorkers = 8

// kubelet gives each Pod the status that a real one would report.
type kubelet struct {
	client corev1client.PodsGetter
	pods   cache.Store
	queue  workqueue.TypedRateLimitingInterface[string]
}

func startKubelet(client corev1client.CoreV1Interface) (stop func()) {
	k := &kubelet{client: client, queue: workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[string]())}
	enqueue := func(pod any) { k.queue.Add(cache.MetaObjectToName(pod.(*corev1.Pod)).String()) }
	var informer cache.Controller
	k.pods, informer = cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(client.RESTClient(), "pods", metav1.NamespaceAll, fields.Everything()),
		ObjectType:    &corev1.Pod{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, pod any) { enqueue(pod) }},
	})

	ctx, cancel := context.WithCancel(logr.NewContext(context.Background(), logr.Discard()))
	var running sync.WaitGroup
	running.Go(func() { informer.RunWithContext(ctx) })
	for range kubeletWorkers {
		running.Go(func() { k.work(ctx) })
	}
	return func() {
		cancel()
		k.queue.ShutDown()
		running.Wait()
	}
}

func (k *kubelet) work(ctx context.Context) {
	for {
		key, shutDown := k.queue.Get()
		if shutDown {
			return
		}
		pod, exists, err := k.pods.GetByKey(key)
		if exists {
			err = k.sync(ctx, pod.(*corev1.Pod))
		}
		if needsRetry(err) {
			k.queue.AddRateLimited(key)
		} else {
			k.queue.Forget(key)
		}
		k.queue.Done(key)
	}
}

// needsRetry is false after a conflict too, because the watch then delivers the newer Pod.
func needsRetry(err error) bool {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return false
	}
	return err != nil
}

// sync updates the status of a Pod that has not ended. Once a Pod that is being deleted has ended, sync completes
// the deletion, as a real kubelet does.
func (k *kubelet) sync(ctx context.Context, pod *corev1.Pod) error {
	pods := k.client.Pods(pod.Namespace)
	if pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
		next := pod.DeepCopy()
		setStatus(next)
		if equality.Semantic.DeepEqual(next.Status, pod.Status) {
			return nil
		}
		_, err := pods.UpdateStatus(ctx, next, metav1.UpdateOptions{FieldManager: "kubelet"})
		return err
	}
	if grace := pod.DeletionGracePeriodSeconds; grace != nil && *grace > 0 {
		now := metav1.NewDeleteOptions(0)
		now.Preconditions = metav1.NewUIDPreconditions(string(pod.UID))
		return pods.Delete(ctx, pod.Name, *now)
	}
	return nil
}
