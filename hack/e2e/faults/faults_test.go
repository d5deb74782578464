package faults

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberoster/roster/hack/harness"
	"github.com/kuberoster/roster/hack/model"
	"github.com/kuberoster/roster/hack/proxy"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

const (
	intruder = "intruder"
	lasts    = 4 * time.Second
)

type fault struct {
	name   string
	inject func()
}

func (r *run) faults() []fault {
	viaProxy := func(faults proxy.Faults) func() {
		return func() {
			r.proxy.Set(faults)
			time.Sleep(lasts)
			r.proxy.Set(proxy.Faults{})
		}
	}
	watches := []string{"users", "groups", "namespaces", "serviceaccounts", "rolebindings", "clusterrolebindings", "roles", "secrets", "configmaps", "accessrequests", "accessdecisions"}
	r.rand.Shuffle(len(watches), func(i, j int) { watches[i], watches[j] = watches[j], watches[i] })
	return []fault{
		{"SIGKILL", func() { r.replicas.leader().Kill() }},
		{"handover", func() { harness.Must(r.t, r.replicas.leader().Stop()) }},
		{"frozen leader", r.freezeLeader},
		{"API server outage and compaction", r.restartServer},
		{"stalled " + strings.Join(watches[:5], ", "), viaProxy(proxy.Faults{Stall: watches[:5]})},
		{"stalled " + strings.Join(watches[5:], ", "), viaProxy(proxy.Faults{Stall: watches[5:]})},
		{"429 and 500", viaProxy(proxy.Faults{Refuse: 0.4})},
		{"lost replies", viaProxy(proxy.Faults{LoseReply: 0.4})},
		{"webhook", r.rejectByWebhook},
		{"quota", r.rejectByQuota},
		{"hand edits", r.editByHand},
		{"hanging webhook", r.hangByWebhook},
		{"full etcd", r.fillEtcd},
		{"missing policy", r.deletePolicy},
	}
}

func (r *run) freezeLeader() {
	frozen := r.replicas.leader()
	frozen.Signal(syscall.SIGSTOP)
	harness.Eventually(r.t, func() error {
		if len(r.replicas.leaders()) < 2 {
			return errors.New("nobody has taken over")
		}
		return nil
	})
	time.Sleep(time.Second)
	frozen.Signal(syscall.SIGCONT)
}

// restartServer first lets changes pile up unseen, so that the watches which resume have expired.
func (r *run) restartServer() {
	r.proxy.Set(proxy.Faults{Stall: []string{"users", "serviceaccounts", "rolebindings"}})
	time.Sleep(2 * time.Second)
	r.serverUp.Lock()
	defer r.serverUp.Unlock()
	list, err := r.Kube.CoreV1().Namespaces().List(r.t.Context(), metav1.ListOptions{})
	harness.Must(r.t, err)
	response, err := http.Post(r.EtcdURL+"/v3/kv/compaction", "application/json", strings.NewReader(fmt.Sprintf(`{"revision":%q}`, list.ResourceVersion)))
	harness.Must(r.t, err)
	if response.Body.Close(); response.StatusCode != http.StatusOK {
		r.t.Fatalf("compaction gave %s", response.Status)
	}
	r.APIServer().Kill()
	time.Sleep(*outage)
	harness.Must(r.t, r.RestartAPIServer(r.t.Context()))
	r.proxy.Set(proxy.Faults{})
	harness.Must(r.t, r.RestartControllerManager(r.t.Context()))
}

func (r *run) rejectByWebhook() {
	var calls atomic.Int64
	defer webhook(r.t, r.Cluster, registrationv1.RuleWithOperations{
		Operations: []registrationv1.OperationType{registrationv1.OperationAll},
		Rule:       registrationv1.Rule{APIGroups: []string{"", rbacv1.GroupName, adminv1.GroupName}, APIVersions: []string{"*"}, Resources: []string{"*/*"}},
	}, func(*http.Request) bool { return calls.Add(1)%3 == 0 })()
	time.Sleep(lasts)
}

// hangByWebhook lasts until a revocation and a grant have gone through in a healthy namespace.
func (r *run) hangByWebhook() {
	defer webhookIn(r.t, r.Cluster, "app-", bindingWrites(registrationv1.OperationAll), func(request *http.Request) bool {
		<-request.Context().Done()
		return false
	})()
	time.Sleep(lasts)
	r.PatchUser(r.t, dir, "visitor", `{"spec":{"grants":null}}`)
	r.WaitStatus(r.t, r.visitor, harness.Pods(model.Steady), http.StatusForbidden)
	r.PatchUser(r.t, dir, "visitor", fmt.Sprintf(`{"spec":{"grants":[{"name":"a","clusterRole":%q,"namespaces":[%q]}]}}`, model.SteadyRole, model.Steady))
	r.WaitStatus(r.t, r.visitor, harness.Pods(model.Steady), http.StatusOK)
}

func (r *run) fillEtcd() {
	harness.Must(r.t, r.FillEtcd(r.t.Context()))
	time.Sleep(lasts)
	harness.Must(r.t, r.FreeEtcd(r.t.Context()))
}

func (r *run) deletePolicy() {
	r.policyUp.Lock()
	defer r.policyUp.Unlock()
	outliveThePolicy(r.t, r.Cluster, "visitor", r.visitor, model.Steady, func() {})
}

func (r *run) rejectByQuota() {
	namespace := model.Pick(r.rand, dir, "tenant")
	r.Run(r.t, "create", "quota", "-n", namespace, "full", "--hard=count/serviceaccounts=0,count/secrets=0,count/rolebindings.rbac.authorization.k8s.io=0")
	time.Sleep(lasts)
	r.Run(r.t, "delete", "quota", "-n", namespace, "full")
}

// editByHand spares only the bystander's own subject and ServiceAccount.
func (r *run) editByHand() {
	ctx, ours := r.t.Context(), metav1.ListOptions{LabelSelector: adminv1.LabelNoBackup}
	isBystander := func(subject rbacv1.Subject) bool { return subject.Name == "bystander" }
	for range 8 {
		bindings, err := r.Kube.RbacV1().RoleBindings("").List(ctx, ours)
		harness.Must(r.t, err)
		accounts, err := r.Kube.CoreV1().ServiceAccounts("").List(ctx, ours)
		harness.Must(r.t, err)
		var errs []error

		if len(bindings.Items) > 0 {
			binding := model.Pick(r.rand, bindings.Items...)
			client := r.Kube.RbacV1().RoleBindings(binding.Namespace)
			if !slices.ContainsFunc(binding.Subjects, isBystander) && r.rand.IntN(2) == 0 {
				err = client.Delete(ctx, binding.Name, *metav1.NewRVDeletionPrecondition(binding.ResourceVersion))
			} else {
				binding.Labels, binding.OwnerReferences = nil, nil
				binding.Subjects = append(slices.DeleteFunc(binding.Subjects, func(s rbacv1.Subject) bool { return !isBystander(s) }), rbacv1.Subject{Kind: "User", Name: intruder})
				_, err = client.Update(ctx, &binding, metav1.UpdateOptions{})
			}
			errs = append(errs, err)
		}
		if sa := model.Pick(r.rand, accounts.Items...); strings.HasPrefix(sa.Name, "user-") && r.rand.IntN(2) == 0 {
			errs = append(errs, r.Kube.CoreV1().ServiceAccounts(sa.Namespace).Delete(ctx, sa.Name, metav1.DeleteOptions{}))
		} else {
			_, err := r.Kube.CoreV1().ServiceAccounts(sa.Namespace).Patch(ctx, sa.Name, types.MergePatchType, []byte(`{"metadata":{"ownerReferences":null}}`), metav1.PatchOptions{})
			errs = append(errs, err)
		}
		ledger := r.Kube.CoreV1().ConfigMaps(adminv1.SystemNamespace)
		if r.rand.IntN(2) == 0 {
			errs = append(errs, ledger.DeleteCollection(ctx, metav1.DeleteOptions{}, ours))
		} else {
			_, err := ledger.Patch(ctx, "roster-ledger-0", types.MergePatchType, []byte(`{"metadata":{"labels":null}}`), metav1.PatchOptions{})
			errs = append(errs, err)
		}

		for _, err := range errs {
			if !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
				harness.Must(r.t, err)
			}
		}
		time.Sleep(lasts / 16)
	}
}
