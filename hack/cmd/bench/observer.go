package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
)

var errLimit = errors.New("gave up")

// holding is one person in one binding's place and role.
type holding struct{ person, namespace, role string }

// observer is what the cluster shows of the people.
type observer struct {
	ctx     context.Context
	mu      sync.Mutex
	changed *sync.Cond

	accounts int
	holdings map[holding]int
	ready    map[string]bool
}

func observe(s *stage) *observer {
	o := &observer{ctx: s.ctx, holdings: map[holding]int{}, ready: map[string]bool{}}
	o.changed = sync.NewCond(&o.mu)
	factory := informers.NewSharedInformerFactory(s.Kube, 0)
	for _, informer := range []cache.SharedIndexInformer{
		factory.Core().V1().ServiceAccounts().Informer(), factory.Rbac().V1().RoleBindings().Informer(), factory.Rbac().V1().ClusterRoleBindings().Informer(),
	} {
		must(informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc:    func(added any) { o.update(func() { o.count(added, 1) }) },
			UpdateFunc: func(before, after any) { o.update(func() { o.count(after, 1); o.count(before, -1) }) },
			DeleteFunc: func(deleted any) { o.update(func() { o.count(deleted, -1) }) },
		}))
	}
	factory.Start(s.ctx.Done())
	factory.WaitForCacheSync(s.ctx.Done())
	return o
}

func (o *observer) update(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change()
	o.changed.Broadcast()
}

func (o *observer) count(object any, by int) {
	switch object := object.(type) {
	case cache.DeletedFinalStateUnknown:
		o.count(object.Obj, by)
	case *corev1.ServiceAccount:
		if strings.HasPrefix(object.Name, "person-") {
			o.accounts += by
		}
	case *rbacv1.ClusterRoleBinding:
		o.count((*rbacv1.RoleBinding)(object), by)
	case *rbacv1.RoleBinding:
		for _, subject := range object.Subjects {
			if key := (holding{subject.Name, object.Namespace, object.RoleRef.Name}); strings.HasPrefix(subject.Name, "person-") {
				if o.holdings[key] += by; o.holdings[key] == 0 {
					delete(o.holdings, key)
				}
			}
		}
	}
}

// watchReady scans the watch's text: decoding it would take a core from the system under test.
func (o *observer) watchReady(s *stage, version string) (stop func()) {
	ctx, stop := context.WithCancel(s.ctx)
	field := func(event []byte, start string) string {
		_, rest, _ := bytes.Cut(event, []byte(start))
		value, _, _ := bytes.Cut(rest, []byte(`"`))
		return string(value)
	}
	go func() {
		// The server ends a watch that falls behind for a moment, so this one resumes.
		for {
			stream, err := s.Roster.AdminV1().RESTClient().Get().Resource("users").Param("watch", "true").Param("resourceVersion", version).Stream(ctx)
			if err != nil {
				return // The run is over, or will give up waiting.
			}
			for events := bufio.NewScanner(stream); events.Scan(); {
				event := events.Bytes()
				version = cmp.Or(field(event, `"resourceVersion":"`), version)
				if bytes.Contains(event, []byte(`"status":"True","type":"Ready"`)) {
					o.update(func() { o.ready[field(event, `"name":"person-`)] = true })
				}
			}
			stream.Close()
		}
	}()
	return stop
}

// until returns when the condition first held, or errLimit.
func (o *observer) until(holds func() bool) (time.Time, error) {
	ctx, cancel := context.WithTimeoutCause(o.ctx, *limit, errLimit)
	defer cancel()
	defer context.AfterFunc(ctx, func() { o.update(func() {}) })()
	o.mu.Lock()
	defer o.mu.Unlock()
	for !holds() {
		if ctx.Err() != nil {
			return time.Time{}, context.Cause(ctx)
		}
		o.changed.Wait()
	}
	return time.Now(), nil
}

// time returns the seconds from the start of act until the condition holds.
func (o *observer) time(act func(), holds func() bool) float64 {
	start := time.Now()
	act()
	return must(o.until(holds)).Sub(start).Seconds()
}

func (o *observer) has(h holding) func() bool   { return func() bool { return o.holdings[h] > 0 } }
func (o *observer) lacks(h holding) func() bool { return func() bool { return o.holdings[h] == 0 } }

func (o *observer) shows(accounts, holdings int) func() bool {
	return func() bool { return o.accounts == accounts && len(o.holdings) == holdings }
}
