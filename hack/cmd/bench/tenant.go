package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// tenantEdits times others' changes while a tenant edits, without pause, a User who holds 4,096 Roles.
func tenantEdits(s *stage) string {
	const most = 64
	home, api := team(0), s.Roster.AdminV1()
	s.settled(teams, 2*teams, usual)
	parallel(most*most, func(i int) error {
		_, err := s.Kube.RbacV1().Roles(home).Create(s.ctx, &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("role-", i)}}, metav1.CreateOptions{})
		return err
	})
	var spec adminv1.UserSpec
	for i := range most {
		group := &adminv1.Group{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("group-", i)}}
		for j := range most {
			role := fmt.Sprint("role-", i*most+j)
			group.Spec.Grants = append(group.Spec.Grants, adminv1.Grant{Name: role, Role: role, Namespaces: []string{home}})
		}
		must(api.Groups(home).Create(s.ctx, group, metav1.CreateOptions{}))
		spec.Groups = append(spec.Groups, adminv1.Membership{Name: group.Name})
	}
	s.observer.time(func() { s.users(home, teams, teams+1, func(int) adminv1.UserSpec { return spec }) }, s.observer.shows(teams+1, 2*teams+most*most))
	s.settle()

	ctx, stop := context.WithCancel(s.ctx)
	var editor sync.WaitGroup
	var editErr error
	edits := 0
	editor.Go(func() {
		for ; ctx.Err() == nil && editErr == nil; edits++ {
			_, editErr = api.Users(home).Patch(s.ctx, person(teams), types.MergePatchType, fmt.Appendf(nil, `{"spec":{"nickname":"%d"}}`, edits), metav1.PatchOptions{})
		}
	})
	time.Sleep(3 * time.Second)
	grant, revocation := sample(s, roster)
	stop()
	editor.Wait()
	check(editErr)
	return fmt.Sprintf("during %d edits, a grant %.1f ms, a revocation %.1f ms; %s", edits, grant, revocation, s.cost())
}
