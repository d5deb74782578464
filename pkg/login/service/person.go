package service

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/identity/password"
)

// Why a name cannot sign in, as the audit log puts it.
const (
	reasonUnknown     = "UnknownUser"
	reasonNoAccount   = "NoServiceAccount"
	reasonUnusable    = "CredentialUnusable"
	reasonNoDeclared  = "DeclaredPasswordMissing"
	reasonInvited     = "InvitePending"
	reasonNoPassword  = "NoPassword"
	reasonNoSeed      = "NoAuthenticator"
	reasonChanged     = "CredentialChanged"
	reasonThrottled   = "AccountThrottled"
	reasonBadPassword = "WrongPassword"
	reasonBadCode     = "WrongCode"
	reasonBadBoth     = "WrongPasswordAndCode"
)

// person is an active User with all that bears on signing in.
type person struct {
	user       *adminv1.User
	account    *corev1.ServiceAccount
	credential *credential.Credential
	// declared is the password from spec.password, normalised, or "" if the person chooses one.
	declared string
}

// lookUp reads a person afresh, or says why the name can hold no session. Any text is safe as the name.
func (s *Service) lookUp(ctx context.Context, caller *Caller, name string) (p *person, reason string, err error) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil, reasonUnknown, nil
	}
	missing := func(reason string, err error) (*person, string, error) {
		if err == nil || apierrors.IsNotFound(err) {
			return nil, reason, nil
		}
		return nil, "", err
	}
	p = &person{}
	if p.user, err = s.options.Admin.Users(s.options.Directory).Get(ctx, name, metav1.GetOptions{}); err != nil {
		// The error quotes the name, which may be a password in the wrong field.
		if !apierrors.IsNotFound(err) {
			err = fmt.Errorf("reading a User: %s", strings.NewReplacer(`/users/`+name, "/users/NAME", `"`+name+`"`, "NAME").Replace(err.Error()))
		}
		return missing(reasonUnknown, err)
	}
	caller.user = name
	if p.account, err = s.options.Core.ServiceAccounts(s.options.Directory).Get(ctx, name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		p.account = nil
	} else if err != nil {
		return nil, "", err
	}
	switch state := account.StateOf(p.user, p.account, time.Now()); state {
	case account.Active:
	case account.NoAccount, account.Conflict:
		return nil, reasonNoAccount, nil
	default:
		return nil, string(state), nil
	}
	if p.credential, err = s.credentials.Get(ctx, s.options.Directory, p.user.UID); errors.Is(err, credential.ErrUnusable) {
		return nil, reasonUnusable, nil
	} else if err != nil {
		return nil, "", err
	}
	if p.user.Spec.Password != nil {
		if p.declared, err = s.declaredPassword(ctx, p.user.Spec.Password.SecretKeyRef); p.declared == "" {
			return missing(reasonNoDeclared, err)
		}
	}
	return p, "", nil
}

// lookUpEnrolled is lookUp for a person who must have every factor that the service asks for.
func (s *Service) lookUpEnrolled(ctx context.Context, caller *Caller, name string) (*person, string, error) {
	p, reason, err := s.lookUp(ctx, caller, name)
	switch {
	case p == nil:
		return nil, reason, err
	case p.credential.Invited():
		// Otherwise a reset would leave a declared password to stand alone.
		return nil, reasonInvited, nil
	case p.declared == "" && p.credential.PasswordHash == "":
		return nil, reasonNoPassword, nil
	case p.credential.Seed == "" && s.options.RequireTOTP:
		return nil, reasonNoSeed, nil
	}
	return p, "", nil
}

// declaredPassword drops what an editor or echo adds to a file, and nobody can type at a prompt.
func (s *Service) declaredPassword(ctx context.Context, ref adminv1.SecretKeyRef) (string, error) {
	secret, err := s.options.Core.Secrets(s.options.Directory).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil || secret.DeletionTimestamp != nil {
		return "", err
	}
	return password.Normalize(strings.TrimRight(strings.TrimPrefix(string(secret.Data[ref.Key]), "\ufeff"), "\r\n")), nil
}

// stamp changes whenever the User is replaced or a factor is. It is secret.
func (p *person) stamp() string {
	if p.declared != "" {
		return fmt.Sprintf("%s %s declared %s", p.user.UID, p.credential.Seed, p.declared)
	}
	return fmt.Sprintf("%s %s chosen %s", p.user.UID, p.credential.Seed, p.credential.PasswordHash)
}

// maxWrites outlasts a burst of guesses, which stop writing once the account is throttled.
const maxWrites = freeFailures + 3

// update stores what change makes of the credential, unless it returns false. If another request wrote
// first, change runs again on the result; if that request replaced a factor, the error is
// credential.ErrChanged.
func (s *Service) update(ctx context.Context, p *person, change func(*credential.State) bool) error {
	ctx, cancel := detach(ctx)
	defer cancel()
	stamp, invite := p.stamp(), string(p.credential.InviteHash)
	for range maxWrites {
		if !change(&p.credential.State) {
			return nil
		}
		if err := s.credentials.Put(ctx, p.user, p.credential); !errors.Is(err, credential.ErrChanged) {
			return err
		}
		stored, err := s.credentials.Get(ctx, s.options.Directory, p.user.UID)
		if err != nil {
			return err
		}
		if p.credential = stored; p.stamp() != stamp || string(stored.InviteHash) != invite {
			break
		}
	}
	return credential.ErrChanged
}
