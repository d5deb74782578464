package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"golang.org/x/oauth2"
)

type gitHubAccount struct {
	ID    int64  `json:"id"`
	Login string `json:"login"`
}

type gitHubEmails []struct {
	Email    string `json:"email"`
	Verified bool   `json:"verified"`
}

// gitHubUser asks GitHub's API who the person is, since it issues no ID token. The login is not a claim:
// one that is given up can be taken by anyone.
func (p *Provider) gitHubUser(ctx context.Context, tokens *oauth2.Token) (*Proof, error) {
	user, err := gitHubGet[gitHubAccount](ctx, p, tokens, "/user")
	if err != nil {
		return nil, err
	}
	if user.ID == 0 {
		return nil, unavailable(errors.New("its answer has no user ID"))
	}
	subject := strconv.FormatInt(user.ID, 10)
	proof := &Proof{Issuer: p.Issuer, Subject: subject, Name: user.Login, Claims: map[string]string{"sub": subject}}
	var emails gitHubEmails
	emails, proof.EmailsUnknown = gitHubGet[gitHubEmails](ctx, p, tokens, "/user/emails?per_page=100")
	for _, entry := range emails {
		if entry.Verified {
			proof.Emails = append(proof.Emails, entry.Email)
		}
	}
	return proof, nil
}

func gitHubGet[Answer gitHubAccount | gitHubEmails](ctx context.Context, p *Provider, tokens *oauth2.Token, path string) (answer Answer, err error) {
	api := "https://api.github.com"
	if server := strings.TrimSuffix(p.Issuer, "/"); server != gitHubURL {
		api = server + "/api/v3"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, api+path, nil)
	if err != nil {
		return answer, err
	}
	tokens.SetAuthHeader(request)
	request.Header.Set("Accept", "application/vnd.github+json")
	response, err := p.http.Do(request)
	if err != nil {
		return answer, unavailable(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return answer, unavailable(fmt.Errorf("%s answered %d", path, response.StatusCode))
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return answer, unavailable(err)
	}
	return answer, nil
}
