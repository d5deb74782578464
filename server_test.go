package main

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/watch"
	kubefake "k8s.io/client-go/kubernetes/fake"
	metadatafake "k8s.io/client-go/metadata/fake"
	clienttesting "k8s.io/client-go/testing"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
	rosterfake "github.com/kuberoster/roster/pkg/generated/clientset/versioned/fake"
)

// server is the fake clientsets, with what they lack of a real API server. Each kind counts its own
// resourceVersions, as it would in a store of its own.
type server struct {
	kube     *kubefake.Clientset
	roster   *rosterfake.Clientset
	metadata *metadatafake.FakeMetadataClient
	// refuse is a "verb resource" that fails, if set.
	refuse atomic.Value
	// usersStalled makes the watch of Users lose every event.
	usersStalled atomic.Bool
	versions     sync.Map
}

// A fake's watch panics when more events than this wait.
func TestMain(m *testing.M) {
	watch.DefaultChanSize = 2000
	m.Run()
}

func newServer(t *testing.T) *server {
	scheme := metadatafake.NewTestScheme()
	must(t, metav1.AddMetaToScheme(scheme))
	crd := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: adminv1.UserCRD, UID: "crd"}}
	crd.SetGroupVersionKind(caches.CRDs.GroupVersion().WithKind("CustomResourceDefinition"))
	s := &server{kube: kubefake.NewSimpleClientset(), roster: rosterfake.NewSimpleClientset(), metadata: metadatafake.NewSimpleMetadataClient(scheme, crd)}
	s.kube.PrependReactor("*", "*", s.write)
	s.roster.PrependReactor("update", "*", s.writeStatus)
	s.metadata.PrependReactor("get", "*", s.getMetadata)
	s.metadata.PrependReactor("list", "users", s.listUsers)
	s.roster.PrependWatchReactor("users", func(clienttesting.Action) (bool, watch.Interface, error) {
		events, err := s.roster.Tracker().Watch(usersResource, "")
		return true, draining{watch.Filter(events, func(event watch.Event) (watch.Event, bool) { return event, !s.usersStalled.Load() })}, err
	})
	return s
}

// draining lets a filter's goroutine end, which would otherwise wait to deliver its last event.
type draining struct{ watch.Interface }

func (d draining) Stop() {
	d.Interface.Stop()
	for open := true; open; {
		_, open = <-d.ResultChan()
	}
}

// nextVersion counts from 2, as the fakes' lists do.
func (s *server) nextVersion(resource string) string {
	counter, _ := s.versions.LoadOrStore(resource, new(atomic.Int64))
	return strconv.FormatInt(counter.(*atomic.Int64).Add(1)+1, 10)
}

// write assigns UIDs, without which every ownership check would pass, and mints tokens.
func (s *server) write(action clienttesting.Action) (bool, runtime.Object, error) {
	if s.refuse.Load() == action.GetVerb()+" "+action.GetResource().Resource {
		return true, nil, errRefused
	}
	sent, ok := action.(interface{ GetObject() runtime.Object })
	if !ok {
		return false, nil, nil
	}
	if request, ok := sent.GetObject().(*authenticationv1.TokenRequest); ok {
		sa, err := s.kube.Tracker().Get(accountsResource, action.GetNamespace(), action.(clienttesting.CreateActionImpl).Name)
		if err != nil {
			return true, nil, err
		}
		claims := fmt.Appendf(nil, `{"kubernetes.io":{"serviceaccount":{"uid":%q}}}`, sa.(metav1.Object).GetUID())
		request.Status.Token = "header." + base64.RawURLEncoding.EncodeToString(claims) + "." + string(uuid.NewUUID())
		request.Status.ExpirationTimestamp.Time = time.Now().Add(time.Duration(*request.Spec.ExpirationSeconds) * time.Second)
		return true, request, nil
	}
	object := sent.GetObject().(metav1.Object)
	if object.SetResourceVersion(s.nextVersion(action.GetResource().Resource)); action.GetVerb() == "create" {
		object.SetUID(uuid.NewUUID())
		object.SetCreationTimestamp(metav1.Now())
	}
	return false, nil, nil
}

// writeStatus takes only the status from what was sent.
func (s *server) writeStatus(action clienttesting.Action) (bool, runtime.Object, error) {
	sent := action.(clienttesting.UpdateAction).GetObject()
	stored, err := s.roster.Tracker().Get(action.GetResource(), action.GetNamespace(), sent.(metav1.Object).GetName())
	if err != nil {
		return true, nil, err
	}
	switch stored := stored.(type) {
	case *adminv1.User:
		stored.Status = sent.(*adminv1.User).Status
	case *adminv1.Group:
		stored.Status = sent.(*adminv1.Group).Status
	case *adminv1.AccessRequest:
		stored.Status = sent.(*adminv1.AccessRequest).Status
	}
	stored.(metav1.Object).SetResourceVersion(s.nextVersion(action.GetResource().Resource))
	return true, stored, s.roster.Tracker().Update(action.GetResource(), stored, action.GetNamespace())
}

func (s *server) getMetadata(action clienttesting.Action) (bool, runtime.Object, error) {
	tracker := s.kube.Tracker()
	if action.GetResource().Group == adminv1.GroupName {
		tracker = s.roster.Tracker()
	}
	object, err := tracker.Get(action.GetResource(), action.GetNamespace(), action.(clienttesting.GetAction).GetName())
	if err != nil {
		return true, nil, err
	}
	return true, meta.AsPartialObjectMetadata(object.(metav1.Object)), nil
}

func (s *server) listUsers(clienttesting.Action) (bool, runtime.Object, error) {
	stored, err := s.roster.Tracker().List(usersResource, adminv1.SchemeGroupVersion.WithKind("User"), "")
	if err != nil {
		return true, nil, err
	}
	list := &metav1.List{ListMeta: stored.(*adminv1.UserList).ListMeta}
	for _, user := range stored.(*adminv1.UserList).Items {
		list.Items = append(list.Items, runtime.RawExtension{Object: meta.AsPartialObjectMetadata(&user)})
	}
	return true, list, nil
}
