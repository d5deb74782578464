package faults

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/hack/harness"
	"github.com/kuberoster/roster/hack/model"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/session"
)

func factsOf(binding *rbacv1.RoleBinding) (facts []model.Fact) {
	if !strings.HasPrefix(binding.Name, "roster:") {
		return nil
	}
	for _, subject := range binding.Subjects {
		who := map[string]string{"ServiceAccount": model.AccountName(subject.Namespace, ""), "Group": "group:"}[subject.Kind] + subject.Name
		facts = append(facts, model.Fact{Who: who, Namespace: binding.Namespace, Role: binding.RoleRef.Kind + "/" + binding.RoleRef.Name})
	}
	return facts
}

// watchBindings returns a function that returns everything that has been bound at any time.
func (r *run) watchBindings() func() sets.Set[model.Fact] {
	var mu sync.Mutex
	bound := sets.New[model.Fact]()
	note := func(object any) {
		binding, ok := object.(*rbacv1.RoleBinding)
		if !ok {
			binding = (*rbacv1.RoleBinding)(object.(*rbacv1.ClusterRoleBinding))
		}
		mu.Lock()
		defer mu.Unlock()
		bound.Insert(factsOf(binding)...)
	}
	factory := informers.NewSharedInformerFactory(r.Kube, 0)
	for _, informer := range []cache.SharedIndexInformer{factory.Rbac().V1().RoleBindings().Informer(), factory.Rbac().V1().ClusterRoleBindings().Informer()} {
		_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: note, UpdateFunc: func(_, after any) { note(after) }})
		harness.Must(r.t, err)
	}
	factory.Start(r.t.Context().Done())
	return func() sets.Set[model.Fact] {
		mu.Lock()
		defer mu.Unlock()
		return bound.Clone()
	}
}

// settled checks that the cluster holds what the oracle says and nothing more.
func (r *run) settled() error {
	ctx, all, now := r.t.Context(), metav1.ListOptions{}, time.Now()
	ours := metav1.ListOptions{LabelSelector: adminv1.LabelNoBackup}
	state, err1 := model.Read(ctx, r.ControlPlane)
	bindings, err2 := r.Kube.RbacV1().RoleBindings("").List(ctx, all)
	clusterBindings, err3 := r.Kube.RbacV1().ClusterRoleBindings().List(ctx, all)
	accounts, err4 := r.Kube.CoreV1().ServiceAccounts("").List(ctx, ours)
	secrets, err5 := r.Kube.CoreV1().Secrets("").List(ctx, ours)
	pages, err6 := r.Kube.CoreV1().ConfigMaps(adminv1.SystemNamespace).List(ctx, ours)
	if err := errors.Join(err1, err2, err3, err4, err5, err6); err != nil {
		return err
	}

	bound := sets.New[model.Fact]()
	for _, binding := range clusterBindings.Items {
		bindings.Items = append(bindings.Items, rbacv1.RoleBinding(binding))
	}
	for _, binding := range bindings.Items {
		facts := factsOf(&binding)
		if strings.HasPrefix(binding.Name, "roster:") && (len(facts) == 0 || bound.HasAny(facts...) || len(binding.OwnerReferences) != 1) {
			return fmt.Errorf("a binding is empty, repeats a subject or has no owner: %+v", binding)
		}
		bound.Insert(facts...)
	}

	wantOwned, owned, wantListed, listed := sets.New[string](), sets.New[string](), sets.New[string](), sets.New[string]()
	for _, user := range state.Users {
		active := model.Active(&user, now)
		ready := meta.FindStatusCondition(user.Status.Conditions, adminv1.ConditionReady)
		if ready == nil || ready.ObservedGeneration != user.Generation || (ready.Status == metav1.ConditionTrue) != active {
			return fmt.Errorf("%s/%s (active: %t) has Ready %+v", user.Namespace, user.Name, active, ready)
		}
		if active {
			wantOwned.Insert("ServiceAccount " + user.Name + " of " + string(user.UID))
		}
		if active && user.Spec.KubeconfigSecret != nil {
			wantOwned.Insert("Secret " + user.Spec.KubeconfigSecret.Name + " of " + string(user.UID))
		}
	}
	ownerOf := func(object metav1.Object) string {
		if ref := metav1.GetControllerOf(object); ref != nil {
			return object.GetName() + " of " + string(ref.UID)
		}
		return object.GetName() + " of nobody"
	}
	live := sets.New[string]()
	for _, sa := range accounts.Items {
		owned.Insert("ServiceAccount " + ownerOf(&sa))
		wantListed.Insert(sa.Namespace + "/" + sa.Name + " " + string(sa.UID) + "\n")
		live.Insert(string(sa.UID))
	}
	for _, secret := range secrets.Items {
		if s := session.FromSecret(&secret); s == nil {
			owned.Insert("Secret " + ownerOf(&secret))
		} else if s.Origin != session.OriginBot || !live.Has(string(s.AccountUID)) {
			return fmt.Errorf("a session is left over: %+v", s)
		}
	}
	for _, page := range pages.Items {
		for line := range strings.Lines(page.Data["serviceAccounts"]) {
			listed.Insert(line)
		}
	}
	return errors.Join(same("bound", bound, state.Facts(now)), same("owned", owned, wantOwned), same("in the ledger", listed, wantListed))
}

func same[T comparable](what string, have, want sets.Set[T]) error {
	if have.Equal(want) {
		return nil
	}
	return fmt.Errorf("%s: too many: %v; missing: %v", what, have.Difference(want).UnsortedList(), want.Difference(have).UnsortedList())
}
