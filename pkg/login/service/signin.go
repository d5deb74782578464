package service

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kuberoster/roster/pkg/identity/authenticator"
	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/identity/password"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

// failureTime is how long a failed sign-in takes besides its hash. It hides how many requests went to the
// API server, which would tell a real name from another, and a half-right guess from a wrong one.
const failureTime = 500 * time.Millisecond

func delayDenial(err error, until time.Time) {
	if err != nil && Public(err).Kind == protocol.Denied {
		time.Sleep(time.Until(until))
	}
}

// maxLookUps keeps a flood of guesses from crowding renewals out of the API server.
const maxLookUps = 4

func denied(reason string) error {
	return Refuse(protocol.Denied, reason, "the name, password or code is wrong; each code works once, and after several failures you must wait a while")
}

// SignIn starts a session with a password.
func (s *Service) SignIn(ctx context.Context, caller *Caller, request protocol.SignIn) (*Login, error) {
	p, err := s.authenticate(ctx, caller, strings.ToLower(strings.TrimSpace(request.User)), request.Password, request.Code)
	if err != nil {
		return nil, err
	}
	return s.start(ctx, caller, p, "", request.Device)
}

// authenticate checks both factors and spends the code. Whatever is wrong, it does one hash and gives
// the same answer after the same time.
func (s *Service) authenticate(ctx context.Context, caller *Caller, name, guess, code string) (p *person, err error) {
	if s.options.NoPasswords {
		return nil, errNoPasswords
	}
	err = s.addresses.attempt(ctx, caller.Address, func() (err error) {
		var answerAt time.Time
		if p, answerAt, err = s.judgeGuess(ctx, caller, name, guess, code); err != nil {
			time.Sleep(time.Until(answerAt))
		}
		return err
	})
	return p, err
}

// judgeGuess also returns when a failure may be answered.
func (s *Service) judgeGuess(ctx context.Context, caller *Caller, name, guess, code string) (_ *person, answerAt time.Time, err error) {
	leave, err := enter(ctx, s.lookUps)
	if err != nil {
		return nil, answerAt, err
	}
	started := time.Now()
	var p *person
	var reason string
	// Only some guesses write, so an outage must be told of before the guess is looked at.
	if err = s.options.Key.CheckStorage(ctx); err == nil {
		p, _, reason, err = s.lookUpWay(ctx, caller, name, "")
	}
	if leave(); err != nil {
		return nil, answerAt, err
	}
	padding := failureTime - time.Since(started)
	right, err := s.verify(ctx, p, guess)
	// A stranger can make the hasher busy, so that answer is padded too.
	if answerAt = time.Now().Add(padding); err != nil {
		return nil, answerAt, err
	}

	if p != nil {
		// The verdict counts only once it is stored, or guesses sent at once would outrun the throttle.
		err = s.update(ctx, p, func(state *credential.State) (write bool) {
			reason, write = judge(state, right, code, time.Now())
			if reason == "" && p.declared != "" {
				// An older, chosen password must not come back when the declared one goes.
				state.PasswordHash = ""
			}
			return write
		})
	}
	switch {
	case errors.Is(err, credential.ErrChanged):
		return nil, answerAt, denied(reasonChanged)
	case err != nil:
		// Storage worked a moment ago. Only a guess with a right factor writes, so this must look like any other failure.
		return nil, answerAt, fmt.Errorf("%w: %w", denied("WriteFailed"), err)
	case reason != "":
		return nil, answerAt, denied(reason)
	}
	return p, answerAt, nil
}

// judge returns why an attempt fails, or "", and whether it changed the state.
func judge(state *credential.State, rightPassword bool, code string, now time.Time) (reason string, changed bool) {
	step, rightCode := authenticator.Match(state.Seed, code, state.LastStep, now)
	switch {
	case throttled(state, now):
		return reasonThrottled, false
	case state.Seed != "" && !rightPassword && !rightCode:
		// Such a guess learns nothing about either factor, and every guess that could win has one of them
		// right and is counted below. Counting this one would only let a stranger keep the person out.
		return reasonBadBoth, false
	case !rightPassword:
		countFailure(state, now)
		return reasonBadPassword, true
	case state.Seed != "" && !rightCode:
		countFailure(state, now)
		return reasonBadCode, true
	}
	state.LastStep, state.Failures = step, 0
	return "", true
}

// verify checks a password at the cost of one hash, even if p is nil or has a declared password.
func (s *Service) verify(ctx context.Context, p *person, guess string) (bool, error) {
	if p != nil && p.declared == "" {
		return s.options.Hasher.Verify(ctx, guess, p.credential.PasswordHash)
	}
	if _, err := s.options.Hasher.Verify(ctx, guess, ""); err != nil || p == nil {
		return false, err
	}
	want, got := sha256.Sum256([]byte(p.declared)), sha256.Sum256([]byte(password.Normalize(guess)))
	return subtle.ConstantTimeCompare(want[:], got[:]) == 1, nil
}
