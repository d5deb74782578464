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

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/apis/admin/validation"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/identity/password"
)

// Why a name cannot sign in, as the audit log puts it.
const (
	reasonUnknown      = "UnknownUser"
	reasonNoAccount    = "NoServiceAccount"
	reasonUnusable     = "CredentialUnusable"
	reasonNoDeclared   = "DeclaredPasswordMissing"
	reasonInvited      = "InvitePending"
	reasonPasswordsOff = "PasswordsOff"
	reasonNoPassword   = "NoPassword"
	reasonNoSeed       = "NoAuthenticator"
	reasonChanged      = "CredentialChanged"
	reasonWayRemoved   = "WayRemoved"
	reasonThrottled    = "AccountThrottled"
	reasonBadPassword  = "WrongPassword"
	reasonBadCode      = "WrongCode"
	reasonBadBoth      = "WrongPasswordAndCode"
	reasonBadToken     = "BadToken"
	reasonNoIdentity   = "NoIdentity"
)

// person is an active User with all that bears on signing in.
type person struct {
	user       *adminv1.User
	account    *corev1.ServiceAccount
	credential *credential.Credential
	// declared is the password from spec.password, normalised, or "" if there is none to be had.
	declared string
}

// lookUp reads a person afresh, or says why the name can hold no session. Any text is safe as the name.
func (s *Service) lookUp(ctx context.Context, caller *Caller, name string) (p *person, reason string, err error) {
	if !validation.IsName(name) {
		return nil, reasonUnknown, nil
	}
	p = &person{}
	if p.user, err = s.options.Admin.Users(s.options.Directory).Get(ctx, name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		return nil, reasonUnknown, nil
	} else if err != nil {
		// The error quotes the name, which may be a password in the wrong field.
		return nil, "", fmt.Errorf("reading a User: %s", strings.NewReplacer(`/users/`+name, "/users/NAME", `"`+name+`"`, "NAME").Replace(err.Error()))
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
	if s.declaresPassword(p.user) {
		if p.declared, err = s.declaredPassword(ctx, p.user.Spec.Password.SecretKeyRef); err != nil && !apierrors.IsNotFound(err) {
			return nil, "", err
		}
	}
	return p, "", nil
}

// lookUpWay is lookUp for a person who must have a way to sign in.
func (s *Service) lookUpWay(ctx context.Context, caller *Caller, name, wayID string) (*person, Way, string, error) {
	p, reason, err := s.lookUp(ctx, caller, name)
	if p == nil {
		return nil, Way{}, reason, err
	}
	way, reason := s.way(p, wayID)
	if reason != "" {
		return nil, Way{}, reason, nil
	}
	return p, way, "", nil
}

func (s *Service) declaresPassword(user *adminv1.User) bool {
	return user.Spec.Password != nil && !s.options.NoPasswords
}

// declaredPassword drops a byte order mark and final newlines. Editors add them, and nobody can type them.
func (s *Service) declaredPassword(ctx context.Context, ref adminv1.SecretKeyRef) (string, error) {
	secret, err := s.options.Core.Secrets(s.options.Directory).Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil || secret.DeletionTimestamp != nil {
		return "", err
	}
	return password.Normalize(strings.TrimRight(strings.TrimPrefix(string(secret.Data[ref.Key]), "\ufeff"), "\r\n")), nil
}

// maxWrites outlasts a burst of guesses, which stop writing once the account is throttled.
const maxWrites = freeFailures + 3

// update stores what change makes of the credential, unless it returns false. If another request wrote
// first, change runs again on the result; if that request replaced the password or the invite, the error
// is credential.ErrChanged.
func (s *Service) update(ctx context.Context, p *person, change func(*credential.State) bool) error {
	ctx, cancel := detach(ctx)
	defer cancel()
	stamp, invite := p.passwordStamp(), string(p.credential.InviteHash)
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
		if p.credential = stored; p.passwordStamp() != stamp || string(stored.InviteHash) != invite {
			break
		}
	}
	return credential.ErrChanged
}

// edit is update for a change that can refuse, by returning an error. If another request replaced the password
// or the invite meanwhile, edit returns ifReplaced.
func (s *Service) edit(ctx context.Context, p *person, ifReplaced error, change func(*credential.State) error) error {
	var refusal error
	err := s.update(ctx, p, func(state *credential.State) bool {
		refusal = change(state)
		return refusal == nil
	})
	switch {
	case errors.Is(err, credential.ErrChanged):
		return ifReplaced
	case err != nil:
		return err
	}
	return refusal
}
