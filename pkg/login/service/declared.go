package service

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	adminv1client "github.com/kuberoster/roster/pkg/generated/clientset/versioned/typed/admin/v1"
	"github.com/kuberoster/roster/pkg/login/provider"
)

// newDeclared returns a cache of the Users' names and identities, so that a sign-in need not list every
// User. It only says whom to look up: the live User decides.
func newDeclared(users adminv1client.UserInterface) cache.SharedInformer {
	informer := cache.NewSharedInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return users.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return users.Watch(ctx, options)
		},
	}, &adminv1.User{}, 0)
	// It fails only once the informer has started.
	_ = informer.SetTransform(func(object any) (any, error) {
		if user, ok := object.(*adminv1.User); ok {
			meta := metav1.ObjectMeta{Namespace: user.Namespace, Name: user.Name, ResourceVersion: user.ResourceVersion}
			*user = adminv1.User{ObjectMeta: meta, Spec: adminv1.UserSpec{Identities: user.Spec.Identities}}
		}
		return object, nil
	})
	return informer
}

// followIdentities keeps the cache, and ends an identity's sessions as soon as it goes. Should that fail,
// the next renewal or sweep does.
func (s *Service) followIdentities(ctx context.Context) {
	// It fails only once the informer has stopped.
	_, _ = s.declared.AddEventHandler(cache.ResourceEventHandlerFuncs{UpdateFunc: func(before, after any) {
		was, user := before.(*adminv1.User), after.(*adminv1.User)
		if len(was.Spec.Identities) == 0 || reflect.DeepEqual(was.Spec.Identities, user.Spec.Identities) {
			return
		}
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		p, _, err := s.lookUp(ctx, &Caller{}, user.Name)
		if p != nil {
			err = s.checkPerson(ctx, p)
		}
		if err != nil {
			klog.FromContext(ctx).Error(err, "Ending the sessions of a changed identity", "user", user.Name)
		}
	}})
	s.declared.RunWithContext(ctx)
}

// declaring returns the Users, active or not, with an identity that the person fits.
func (s *Service) declaring(ctx context.Context, at *provider.Provider, proof *provider.Proof) (sets.Set[string], error) {
	if !s.declared.HasSynced() && !cache.WaitForCacheSync(ctx.Done(), s.declared.HasSynced) {
		return nil, errors.New("the Users have not been listed yet; the service needs list and watch on them")
	}
	names := sets.New[string]()
	for _, object := range s.declared.GetStore().List() {
		user := object.(*adminv1.User)
		if slices.ContainsFunc(user.Spec.Identities, func(identity adminv1.Identity) bool { return identity.Provider == at.Name && proof.Fits(identity) }) {
			names.Insert(user.Name)
		}
	}
	return names, nil
}
