package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/identity/edit"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/review/history"
)

func newBackup(env *cli.Env) *cobra.Command {
	return &cobra.Command{
		Use:   "backup > FILE",
		Short: "Print all that a fresh cluster needs for everyone to sign in as before",
		Long: "Print the Users and Groups of every namespace, people's ways to sign in and the history, for restore.\n" +
			"It holds no session or token.\n\nIt does hold password hashes and authenticator keys, so keep it as you would a password.",
		Example: "  kubectl roster backup > roster-backup.json",
		Args:    cli.Args(), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cli.IsTerminal(env.Out) {
				return cli.Usagef("a backup holds secrets, so send it to a file or a pipe: kubectl roster backup > FILE")
			}
			if *env.Flags.Namespace != "" {
				return errNamespace
			}
			cli.MakePrivate(env.Out)
			f, err := collect(cmd.Context(), env)
			if err == nil {
				err = cli.Encode(env.Out, cli.FormatJSON, f)
			}
			if err != nil {
				return fmt.Errorf("no backup was made: %w", err)
			}
			env.Notef("Backed up %d Users, %d Groups and %d credentials.", len(f.Users), len(f.Groups), len(f.Credentials))
			return nil
		},
	}
}

var errNamespace = cli.Usagef("-n does not apply: a backup covers every namespace; to name the directory, use --directory-namespace")

// collect fails rather than return a part, which would pass for a backup until the day that it is needed.
func collect(ctx context.Context, env *cli.Env) (*file, error) {
	clients, directory, err := env.InDirectory(ctx)
	if err != nil {
		return nil, err
	}
	f := &file{
		Format: formatName, Version: formatVersion, CreatedAt: env.Now().UTC().Truncate(time.Second),
		Directory: directory, Credentials: map[string]secretData{}, Passwords: map[string]secretData{},
	}
	editor := clients.Editor(env.Now, cli.DryRunNone, 0)
	if f.Groups, err = documents(ctx, editor, "groups"); err != nil {
		return nil, err
	}
	if f.Users, err = documents(ctx, editor, "users"); err != nil {
		return nil, err
	}
	if f.History, err = history.Export(ctx, clients.Kube.CoreV1()); err != nil {
		return nil, err
	}
	notSessions := metav1.ListOptions{FieldSelector: fields.OneTermNotEqualSelector("type", string(session.SecretType)).String()}
	list, err := clients.Kube.CoreV1().Secrets(f.Directory).List(ctx, notSessions)
	if err != nil {
		return nil, err
	}
	secrets := map[string]*corev1.Secret{}
	for i := range list.Items {
		secrets[list.Items[i].Name] = &list.Items[i]
	}
	for _, document := range f.Users {
		if document.Namespace != f.Directory {
			continue
		}
		if err := f.addSecrets(document, secrets); errors.Is(err, credential.ErrUnusable) {
			env.Notef("Warning: %s is backed up with no way to sign in: %v", document.Name, err)
		} else if err != nil {
			return nil, fmt.Errorf("reading User %s: %w", document.Name, err)
		}
	}
	for _, document := range slices.Concat(f.Groups, f.Users) {
		document.ObjectMeta = portable(&document.ObjectMeta)
	}
	return f, nil
}

func documents(ctx context.Context, editor *edit.Client, resource string) ([]*edit.Document, error) {
	all, err := editor.ListDocuments(ctx, resource)
	return slices.DeleteFunc(all, func(document *edit.Document) bool { return document.DeletionTimestamp != nil || isCopy(document) }), err
}

// isCopy reports whether a hub made the document. Restored, it would give access that no hub takes away.
func isCopy(document *edit.Document) bool {
	var spec struct {
		CopyOf *adminv1.Original `json:"copyOf"`
	}
	return json.Unmarshal(document.Spec, &spec) == nil && spec.CopyOf != nil
}

func (f *file) addSecrets(document *edit.Document, secrets map[string]*corev1.Secret) error {
	user, err := userOf(document)
	if err != nil {
		return err
	}
	if secret := secrets[credential.SecretName(user.UID)]; secret != nil {
		if _, err := credential.FromSecret(secret, user.UID); err != nil {
			return err
		}
		f.Credentials[user.Name] = secret.Data
	}
	if user.Spec.Password == nil {
		return nil
	}
	ref := user.Spec.Password.SecretKeyRef
	if secret := secrets[ref.Name]; secret != nil && secret.Data[ref.Key] != nil {
		if f.Passwords[ref.Name] == nil {
			f.Passwords[ref.Name] = secretData{}
		}
		f.Passwords[ref.Name][ref.Key] = secret.Data[ref.Key]
	}
	return nil
}

// portable drops the metadata that means something only in the cluster that it came from. It keeps who
// owns which field, or removing a grant from Git would no longer remove it.
func portable(meta *metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: meta.Namespace, Name: meta.Name, Labels: meta.Labels, Annotations: meta.Annotations,
		ManagedFields: slices.DeleteFunc(meta.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource != "" }),
	}
}
