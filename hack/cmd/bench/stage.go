package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/proxy"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

const (
	directory = adminv1.DefaultDirectory
	teams     = 20
)

// stage is a fresh cluster with Roster's manifests installed and the teams' namespaces made.
type stage struct {
	*controlplane.ControlPlane
	ctx      context.Context
	observer *observer
	// slow, if set, is a proxy that the system under test goes through.
	slow *proxy.Proxy
	// process is the controller under test.
	process *controlplane.Process
}

// abort carries an error out of a scenario, which then reads as the steps that it times.
type abort struct{ error }

func check(err error) {
	if err != nil {
		panic(abort{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func onStage(ctx context.Context, scenario func(*stage)) (err error) {
	cluster, err := controlplane.Start(ctx, controlplane.Options{Servers: *servers, Sync: *syncing})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	s := &stage{ControlPlane: cluster, ctx: ctx}
	defer func() {
		cancel()
		switch cause := recover().(type) {
		case nil:
		case abort:
			if err = cause.error; s.process != nil {
				err = fmt.Errorf("%w\n%s", err, s.process.Tail())
			}
		default:
			defer panic(cause)
		}
		s.stop()
		cluster.Stop()
	}()
	check(s.Install(ctx))
	// Otherwise the garbage collector would start watching Users at some point in a run.
	check(s.RestartControllerManager(ctx))
	s.namespaces(teams, func(i int) metav1.ObjectMeta { return metav1.ObjectMeta{Name: team(i)} })
	s.observer = observe(s)
	scenario(s)
	return nil
}

func person(i int) string { return fmt.Sprint("person-", i) }
func team(i int) string   { return fmt.Sprint("team-", i%teams) }

// parallel does n things, 32 at a time.
func parallel(n int, do func(i int) error) {
	var group errgroup.Group
	group.SetLimit(32)
	for i := range n {
		group.Go(func() error { return do(i) })
	}
	check(group.Wait())
}

func (s *stage) namespaces(n int, meta func(i int) metav1.ObjectMeta) {
	parallel(n, func(i int) error {
		_, err := s.Kube.CoreV1().Namespaces().Create(s.ctx, &corev1.Namespace{ObjectMeta: meta(i)}, metav1.CreateOptions{})
		return err
	})
}

func (s *stage) kubectl(stdin string, args ...string) { must(s.Kubectl(s.ctx, stdin, args...)) }

// configFor acts as a ServiceAccount, so that priority and fairness treats every system alike.
func (s *stage) configFor(namespace, account string) *rest.Config {
	config := must(s.ConfigFor(s.ctx, namespace, account))
	if s.slow != nil {
		return s.slow.Config(config)
	}
	return config
}

func (s *stage) stop() {
	if s.process != nil {
		s.process.Kill()
		s.process = nil
	}
}

// settle waits until a second has passed with no write, and returns the counts.
func (s *stage) settle() controlplane.Requests {
	for before, deadline := must(s.Requests(s.ctx)), time.Now().Add(*limit); ; {
		time.Sleep(time.Second)
		after := must(s.Requests(s.ctx))
		if after.Writes == before.Writes || time.Now().After(deadline) {
			return after
		}
		before = after
	}
}

var peakMemory = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// usage returns the controller's peak resident MiB and CPU seconds so far.
func (s *stage) usage() (mebibytes, seconds float64) {
	read := func(file string) string {
		return string(must(os.ReadFile(fmt.Sprintf("/proc/%d/%s", s.process.Pid(), file))))
	}
	number := func(text string) float64 { return must(strconv.ParseFloat(text, 64)) }
	stat := read("stat")
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	return number(peakMemory.FindStringSubmatch(read("status"))[1]) / 1024, (number(fields[11]) + number(fields[12])) / 100
}

// prepare returns a function that starts a controller as a ServiceAccount.
func (s *stage) prepare(path, namespace, account string, args ...string) (start func()) {
	kubeconfig := must(s.WriteKubeconfig(s.configFor(namespace, account)))
	return func() {
		cmd := exec.Command(path, args...)
		cmd.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig)
		s.process = must(controlplane.StartProcess(cmd, kubeconfig+".log"))
	}
}
