// Package cli holds what the plugin's commands share. The commands live in packages below it, and
// package root puts them together.
package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/kuberoster/roster/pkg/admission"
	"github.com/kuberoster/roster/pkg/apiclient"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/generated/clientset/versioned"
	"github.com/kuberoster/roster/pkg/safetext"
	"github.com/kuberoster/roster/pkg/version"
	"github.com/kuberoster/roster/pkg/when"
)

// Clients act with the caller's own permissions.
type Clients struct {
	Config *rest.Config
	Kube   kubernetes.Interface
	Roster versioned.Interface

	directory func(context.Context) (string, error)
}

// Env holds a command's streams, flags, clock and clients. It reads no file and makes no request until asked.
type Env struct {
	genericiooptions.IOStreams
	// Flags are kubectl's own: --kubeconfig, --context, --as, -n and the rest.
	Flags *genericclioptions.ConfigFlags
	// Now is the clock. Times are read and shown in its zone.
	Now func() time.Time
	// Clients loads the kubeconfig on its first call.
	Clients func() (*Clients, error)

	directory     string
	findDirectory sync.Mutex
	// guessed is set if the caller may not read which namespace the directory is.
	guessed bool
}

// NewEnv returns the Env of a real run.
func NewEnv(streams genericiooptions.IOStreams) *Env {
	e := &Env{IOStreams: streams, Flags: genericclioptions.NewConfigFlags(true), Now: time.Now}
	e.Clients = sync.OnceValues(e.connect)
	return e
}

// AddFlags adds the flags that every command takes.
func (e *Env) AddFlags(flags *pflag.FlagSet) {
	e.Flags.AddFlags(flags)
	flags.Lookup("namespace").Usage = "The Users' namespace (default: the directory)"
	flags.StringVar(&e.directory, "directory-namespace", "",
		"The directory (default: the one that the admission policy names if you may read it, else "+adminv1.DefaultDirectory+")")
}

func (e *Env) connect() (*Clients, error) {
	config, err := e.Flags.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("loading the kubeconfig: %w", err)
	}
	config.QPS = -1 // The server's priority and fairness does the throttling.
	config.UserAgent = "kubectl-roster/" + version.Version
	config.WarningHandler = rest.NewWarningWriter(e.ErrOut, rest.WarningWriterOptions{Deduplicate: true})
	clients := &Clients{Config: config, directory: e.knownDirectory}
	if clients.Kube, clients.Roster, err = apiclient.NewWithKube(config); err != nil {
		return nil, err
	}
	return clients, nil
}

// Directory returns the directory namespace.
func (e *Env) Directory(ctx context.Context) (string, error) {
	e.findDirectory.Lock()
	defer e.findDirectory.Unlock()
	if e.directory != "" {
		return e.directory, nil
	}
	clients, err := e.Clients()
	if err != nil {
		return "", err
	}
	policy, err := clients.Kube.AdmissionregistrationV1().ValidatingAdmissionPolicies().Get(ctx, admission.Name, metav1.GetOptions{})
	switch {
	case err == nil:
		e.directory = cmp.Or(admission.Directory(policy), adminv1.DefaultDirectory)
	case apierrors.IsForbidden(err), apierrors.IsNotFound(err):
		e.directory, e.guessed = adminv1.DefaultDirectory, apierrors.IsForbidden(err)
	default:
		return "", err
	}
	return e.directory, nil
}

// knownDirectory is Directory, but "" in place of a guess.
func (e *Env) knownDirectory(ctx context.Context) (string, error) {
	directory, err := e.Directory(ctx)
	if err != nil || e.guessed {
		return "", err
	}
	return directory, nil
}

// Namespace returns the Users' namespace: -n, else the directory. The context's own namespace plays no
// part, since a User made there by accident would be a tenant.
func (e *Env) Namespace(ctx context.Context) (string, error) {
	if namespace := *e.Flags.Namespace; namespace != "" {
		return namespace, nil
	}
	return e.Directory(ctx)
}

// InDirectory returns the clients and the directory.
func (e *Env) InDirectory(ctx context.Context) (*Clients, string, error) {
	clients, err := e.Clients()
	if err != nil {
		return nil, "", err
	}
	directory, err := e.Directory(ctx)
	return clients, directory, err
}

// InNamespace returns the clients and the Users' namespace.
func (e *Env) InNamespace(ctx context.Context) (*Clients, string, error) {
	if namespace := *e.Flags.Namespace; namespace != "" {
		clients, err := e.Clients()
		return clients, namespace, err
	}
	return e.InDirectory(ctx)
}

// OfflineNamespace is Namespace for a command that must make no request.
func (e *Env) OfflineNamespace() string {
	return cmp.Or(*e.Flags.Namespace, e.directory, adminv1.DefaultDirectory)
}

// User reads the User of that name in the Users' namespace. It returns the clients too, for what follows.
func (e *Env) User(ctx context.Context, name string) (*adminv1.User, *Clients, error) {
	return read(ctx, e, "User", name, func(clients *Clients, namespace string) (*adminv1.User, error) {
		return clients.Roster.AdminV1().Users(namespace).Get(ctx, name, metav1.GetOptions{})
	})
}

// Group is User for a Group.
func (e *Env) Group(ctx context.Context, name string) (*adminv1.Group, *Clients, error) {
	return read(ctx, e, "Group", name, func(clients *Clients, namespace string) (*adminv1.Group, error) {
		return clients.Roster.AdminV1().Groups(namespace).Get(ctx, name, metav1.GetOptions{})
	})
}

func read[T any](ctx context.Context, e *Env, kind, name string, get func(*Clients, string) (*T, error)) (*T, *Clients, error) {
	clients, namespace, err := e.InNamespace(ctx)
	if err != nil {
		return nil, nil, err
	}
	object, err := get(clients, namespace)
	if apierrors.IsNotFound(err) && !notInstalled(err) {
		return nil, nil, fmt.Errorf("there is no %s %q in namespace %s; list them with: kubectl get r%s -A", kind, name, namespace, strings.ToLower(kind))
	}
	if err != nil {
		return nil, nil, err
	}
	return object, clients, nil
}

// Notef writes one line for the person, not for a pipe, on standard error. People's text is safe in it.
func (e *Env) Notef(format string, args ...any) {
	fmt.Fprintln(e.ErrOut, safetext.Line(fmt.Sprintf(format, args...)))
}

// Moment writes a time with its zone and how far off it is: "2027-03-01 17:00:00 UTC (in 4h)".
func (e *Env) Moment(t time.Time) string {
	now := e.Now()
	text := when.Format(t.In(now.Location()))
	left := t.Sub(now.Truncate(time.Second))
	switch {
	case left.Abs() > 100*365*24*time.Hour: // A Duration would soon overflow.
		return text
	case left < 0:
		return text + " (" + when.Span(-left) + " ago)"
	}
	return text + " (in " + when.Span(left) + ")"
}
