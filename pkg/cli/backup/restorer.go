package backup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/identity/edit"
	"github.com/kuberoster/roster/pkg/identity/invite"
)

// manager owns the fields of a restored object until their first owners are put back.
const manager = "roster-restore"

var kinds = map[string]string{"users": "User", "groups": "Group"}

// restorer restores one object at a time. Each step looks at what is there, so any can be repeated.
// Its methods return what they did, in words.
type restorer struct {
	editor    *edit.Client
	file      *file
	directory string
	// existing is keyed by resource, and then by describe.
	existing map[string]map[string]*edit.Document
	secrets  sets.Set[string]
}

// newRestorer reads what the cluster has, and moves the file's directory to this cluster's.
func newRestorer(ctx context.Context, editor *edit.Client, f *file, directory string) (*restorer, error) {
	editor.Manager = manager
	r := &restorer{editor: editor, file: f, directory: directory, existing: map[string]map[string]*edit.Document{}, secrets: sets.New[string]()}
	for _, document := range slices.Concat(f.Groups, f.Users) {
		switch document.Namespace {
		case f.Directory:
			document.Namespace = directory
		case directory:
			return nil, fmt.Errorf("%s is this cluster's directory, but was a tenant's namespace in the backup: its Users would gain the whole cluster", directory)
		}
	}
	for resource := range kinds {
		all, err := editor.ListDocuments(ctx, resource)
		if err != nil {
			return nil, err
		}
		r.existing[resource] = map[string]*edit.Document{}
		for _, document := range all {
			r.existing[resource][describe(document)] = document
		}
	}
	secrets, err := editor.Kube.CoreV1().Secrets(directory).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for i := range secrets.Items {
		r.secrets.Insert(secrets.Items[i].Name)
	}
	return r, nil
}

func (r *restorer) group(ctx context.Context, saved *edit.Document) ([]string, error) {
	_, done, err := r.ensure(ctx, "groups", saved)
	return done, err
}

// ensure creates the object unless one of its name exists, and returns the one in the cluster.
func (r *restorer) ensure(ctx context.Context, resource string, saved *edit.Document) (stored *edit.Document, done []string, err error) {
	done = []string{"exists"}
	if stored = r.existing[resource][describe(saved)]; stored == nil {
		wanted := saved.DeepCopy()
		wanted.ObjectMeta = portable(&wanted.ObjectMeta)
		wanted.ManagedFields = nil
		wanted.APIVersion, wanted.Kind = adminv1.SchemeGroupVersion.String(), kinds[resource]
		if stored, err = r.editor.CreateDocument(ctx, resource, wanted); err != nil {
			return nil, nil, err
		}
		done = []string{"restored"}
	}
	if r.editor.Mode == edit.Store && len(saved.ManagedFields) > 0 {
		// A create makes its author the owner of every field, whatever it says of managedFields.
		result, err := r.editor.ChangeDocument(ctx, resource, stored, func(meta *metav1.ObjectMeta) { returnFields(meta, saved.ManagedFields) })
		if err != nil {
			return nil, done, fmt.Errorf("giving its fields back to their owners: %w", err)
		}
		stored = result.After
	}
	return stored, done, nil
}

// returnFields replaces the restore's own entry, if it is still there, with those of the backup.
func returnFields(meta *metav1.ObjectMeta, saved []metav1.ManagedFieldsEntry) {
	others := slices.DeleteFunc(slices.Clone(meta.ManagedFields), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == manager })
	if len(others) == len(meta.ManagedFields) {
		return
	}
	meta.ManagedFields = others
	for _, entry := range saved {
		if !slices.ContainsFunc(others, func(other metav1.ManagedFieldsEntry) bool {
			return other.Manager == entry.Manager && other.Operation == entry.Operation
		}) {
			meta.ManagedFields = append(meta.ManagedFields, entry)
		}
	}
}

func (r *restorer) user(ctx context.Context, document *edit.Document) ([]string, error) {
	saved, err := userOf(document)
	if err != nil {
		return nil, err
	}
	stored, done, err := r.ensure(ctx, "users", document)
	if err != nil {
		return done, err
	}
	user, err := userOf(stored)
	if err != nil {
		return done, err
	}
	ended, err := r.keepEnd(ctx, &saved.Spec, user)
	if done = append(done, ended...); err != nil || user.Namespace != r.directory {
		return done, err
	}

	data := r.file.Credentials[user.Name]
	if r.secrets.Has(credential.SecretName(user.UID)) {
		data = nil
	}
	if (data != nil || r.getsPassword(user)) && !samePerson(&saved.Spec, &user.Spec) {
		return done, errors.New("its email or nickname is not the backup's, so it may be someone else and was given no way to sign in; " +
			"invite it or declare another password, or make the profile match with kubectl roster set")
	}
	if data == nil {
		return done, nil
	}
	what, err := r.credential(ctx, user, data)
	if err != nil {
		return done, err
	}
	return append(done, what), nil
}

// keepEnd gives a User the backup's suspension, or its earlier end. Git may have brought the User back
// first, as it was before someone ended it by hand.
func (r *restorer) keepEnd(ctx context.Context, saved *adminv1.UserSpec, user *adminv1.User) (done []string, err error) {
	// The plugin's usual manager makes the change, so that a second restore does not take it for an unfinished one.
	editor := *r.editor
	editor.Manager = ""
	suspends := !ptr.Deref(saved.IsActive, true) && ptr.Deref(user.Spec.IsActive, true)
	shortens := func(user *adminv1.User) bool {
		return saved.ExpiresAt != nil && (user.Spec.ExpiresAt == nil || saved.ExpiresAt.Before(user.Spec.ExpiresAt))
	}
	if suspends {
		done = append(done, "suspended")
	}
	if shortens(user) {
		done = append(done, "given the backup's earlier end")
	}
	if done == nil {
		return nil, nil
	}
	_, err = editor.Deactivate(ctx, user, func(user *adminv1.User) error {
		if suspends {
			edit.SetActive(user, false)
		}
		if shortens(user) {
			user.Spec.ExpiresAt = saved.ExpiresAt
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return done, nil
}

// getsPassword reports whether the User's declared password is one that this restore would bring back.
func (r *restorer) getsPassword(user *adminv1.User) bool {
	if user.Spec.Password == nil {
		return false
	}
	ref := user.Spec.Password.SecretKeyRef
	return r.file.Passwords[ref.Name][ref.Key] != nil && !r.secrets.Has(ref.Name)
}

func samePerson(a, b *adminv1.UserSpec) bool {
	return strings.EqualFold(a.Email, b.Email) && (a.Email != "" || a.Nickname == b.Nickname)
}

func (r *restorer) credential(ctx context.Context, user *adminv1.User, data secretData) (what string, err error) {
	if user.UID == "" { // A client dry run has made no User.
		user.UID = "dry-run"
	}
	secret, err := credential.Restored(user, data)
	if err != nil {
		return "", err
	}
	c, err := credential.FromSecret(secret, user.UID)
	if err != nil {
		return "", err
	}
	if what = "with its credential"; c.Invited() && !c.Enrolled() {
		what = "needs a new invite"
	}
	invite.Expire(&c.State) // The link names the old UID.
	return what, r.createSecret(ctx, c.Secret(user))
}

func (r *restorer) password(ctx context.Context, name string) ([]string, error) {
	if r.secrets.Has(name) {
		return []string{"exists"}, nil
	}
	if err := r.createSecret(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: r.file.Passwords[name]}); err != nil {
		return nil, err
	}
	return []string{"restored"}, nil
}

// createSecret leaves a Secret that someone has made meanwhile.
func (r *restorer) createSecret(ctx context.Context, secret *corev1.Secret) error {
	if r.editor.Mode != edit.Store {
		return nil
	}
	_, err := r.editor.Kube.CoreV1().Secrets(r.directory).Create(ctx, secret, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
