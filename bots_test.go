package main

import (
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kuberoster/roster/pkg/admission"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/session"
)

func (f *fixture) withBot() {
	spec := viewer()
	spec.KubeconfigSecret = &adminv1.KubeconfigSecret{Name: "ci-config", ExpirationSeconds: 3600}
	f.addUser("ci", spec)
	f.start()
}

// botSecret returns nil if there is none.
func (f *fixture) botSecret() *corev1.Secret {
	object, _ := f.kube.Tracker().Get(secretsResource, dir, "ci-config")
	secret, _ := object.(*corev1.Secret)
	return secret
}

// kubeconfig returns the token and the address in the bot's Secret.
func (f *fixture) kubeconfig() (token, server string) {
	f.t.Helper()
	f.expectKubeconfig("Issued")
	config, err := clientcmd.RESTConfigFromKubeConfig(f.botSecret().Data["config"])
	must(f.t, err)
	return config.BearerToken, config.Host
}

func (f *fixture) expectKubeconfig(reason string) {
	f.t.Helper()
	if have := meta.FindStatusCondition(f.user("ci").Status.Conditions, adminv1.ConditionKubeconfigReady); have == nil || have.Reason != reason {
		f.t.Fatalf("KubeconfigReady is %+v, want %s", have, reason)
	}
}

func (f *fixture) expectSessions(want int) {
	f.t.Helper()
	list, err := f.kube.CoreV1().Secrets(dir).List(f.t.Context(), metav1.ListOptions{LabelSelector: session.LabelAccountUID})
	if must(f.t, err); len(list.Items) != want {
		f.t.Fatalf("there are %d sessions, want %d", len(list.Items), want)
	}
}

func TestABotsTokenIsRenewedHalfWay(t *testing.T) {
	test(t, func(f *fixture) {
		f.withBot()
		first, server := f.kubeconfig()
		if first == "" || server != "https://cluster.example" {
			f.t.Fatalf("the kubeconfig has the token %q for %s", first, server)
		}
		f.forgetWrites()
		f.wait(29 * time.Minute)
		f.stop()
		f.start()
		f.expectWrites()

		f.wait(time.Minute)
		if second, _ := f.kubeconfig(); second == first {
			f.t.Fatal("the token was not renewed")
		}
		f.expectSessions(2)
		f.wait(31 * time.Minute)
		f.expectSessions(2) // The first has ended, and the third begun.
	})
}

func TestASpoiledKubeconfigIsIssuedAgain(t *testing.T) {
	for name, spoil := range map[string]func(*fixture, *corev1.Secret) error{
		"edited": func(f *fixture, secret *corev1.Secret) error {
			secret.Data["config"], secret.ResourceVersion = []byte("junk"), f.nextVersion("secrets")
			return f.kube.Tracker().Update(secretsResource, secret, dir)
		},
		"deleted": func(f *fixture, secret *corev1.Secret) error {
			return f.kube.Tracker().Delete(secretsResource, dir, secret.Name)
		},
		"revoked": func(f *fixture, secret *corev1.Secret) error {
			return f.kube.Tracker().Delete(secretsResource, dir, secret.Annotations[adminv1.AnnotationSession])
		},
	} {
		t.Run(name, func(t *testing.T) {
			test(t, func(f *fixture) {
				f.withBot()
				first, _ := f.kubeconfig()
				must(f.t, spoil(f, f.botSecret()))
				f.wait(time.Second)
				if second, _ := f.kubeconfig(); second == first {
					f.t.Error("the token is the same")
				}
			})
		})
	}
}

func TestDroppingTheKubeconfigEndsItsSessions(t *testing.T) {
	test(t, func(f *fixture) {
		f.withBot()
		f.expectSessions(1)
		f.editUser("ci", func(u *adminv1.User) { u.Spec.KubeconfigSecret = nil })
		f.wait(time.Millisecond)
		if f.expectSessions(0); f.botSecret() != nil {
			f.t.Error("the kubeconfig is still there")
		}
	})
}

func TestAKubeconfigFollowsTheAddressOnlyAtStartUp(t *testing.T) {
	test(t, func(f *fixture) {
		f.withBot()
		stopFirst := f.stop
		f.address.Cluster.Server = "https://other.example"
		f.start()
		f.wait(10 * time.Minute)
		if _, server := f.kubeconfig(); server != "https://other.example" {
			f.t.Errorf("the address is %s", server)
		}
		f.expectSessions(2)

		stopFirst()
		f.address.Unknown = errors.New("no address")
		f.forgetWrites()
		f.start()
		f.expectWrites()
	})
}

func TestWithoutThePolicyATokenIsRenewedButNotLengthened(t *testing.T) {
	test(t, func(f *fixture) {
		f.withBot()
		first, _ := f.kubeconfig()
		must(f.t, f.kube.Tracker().Delete(policiesResource, "", admission.Name))
		f.wait(31 * time.Minute)
		if second, _ := f.kubeconfig(); second == first {
			f.t.Fatal("the token was not renewed")
		}
		f.editUser("ci", func(u *adminv1.User) { u.Spec.KubeconfigSecret.ExpirationSeconds = 365 * 86400 })
		f.wait(time.Minute)
		f.expectKubeconfig(adminv1.ReasonPolicyMissing)
		f.expectSessions(2)
	})
}

func TestWhyABotGetsNoKubeconfig(t *testing.T) {
	for reason, prepare := range map[string]func(*fixture){
		"SecretConflict": func(f *fixture) {
			must(f.t, f.kube.Tracker().Add(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: dir, Name: "ci-config"}}))
		},
		"ClusterURLMissing":         func(f *fixture) { f.address.Unknown = errors.New("no address") },
		adminv1.ReasonPolicyMissing: func(f *fixture) { must(f.t, f.kube.Tracker().Delete(policiesResource, "", admission.Name)) },
		adminv1.ReasonFailed:        func(f *fixture) { f.refuse.Store("create secrets") },
	} {
		t.Run(reason, func(t *testing.T) {
			test(t, func(f *fixture) {
				prepare(f)
				f.withBot()
				f.expectKubeconfig(reason)
				if f.expectSessions(0); f.botSecret() != nil && len(f.botSecret().Data) > 0 {
					f.t.Error("a kubeconfig was written")
				}
			})
		})
	}
}
