// Package backup holds the commands that carry a directory into a fresh cluster: backup and restore.
package backup

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/edit"
	"github.com/kuberoster/roster/pkg/review/history"
)

const (
	formatName    = "roster-backup"
	formatVersion = 1
	maxFileSize   = 512 << 20
)

// Commands returns backup and restore.
func Commands(env *cli.Env) []*cobra.Command {
	return []*cobra.Command{newBackup(env), newRestore(env)}
}

// file is the stored format. It holds no session and no token.
type file struct {
	Format    string    `json:"format"`
	Version   int       `json:"version"`
	CreatedAt time.Time `json:"createdAt"`
	Directory string    `json:"directory"`

	Groups []*edit.Document `json:"groups"`
	Users  []*edit.Document `json:"users"`
	// Credentials are the data of each person's credential Secret, by username. Only the directory has any.
	Credentials map[string]secretData `json:"credentials"`
	// Passwords are the keys that Users' spec.password names, by the name of their Secret in the directory.
	Passwords map[string]secretData `json:"passwords"`
	// History is the record of who held what.
	History []history.Saved `json:"history,omitempty"`
}

type secretData = map[string][]byte

// read refuses a file that is cut short or is not a backup, before anything is written.
func read(in io.Reader) (*file, error) {
	limited := &io.LimitedReader{R: in, N: maxFileSize}
	// PowerShell's > writes UTF-16.
	data, err := io.ReadAll(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	if limited.N == 0 {
		return nil, fmt.Errorf("it is larger than %d MiB", maxFileSize>>20)
	}
	f := &file{}
	err = json.Unmarshal(data, f)
	// The parser's own words could quote a secret.
	var syntax *json.SyntaxError
	switch {
	case errors.As(err, &syntax):
		return nil, fmt.Errorf("it is cut short, damaged or not a backup: the JSON breaks off at byte %d", syntax.Offset)
	case f.Format != formatName:
		return nil, errors.New("it was not made by kubectl roster backup")
	case f.Version != formatVersion:
		return nil, fmt.Errorf("its format is version %d, and this plugin reads version %d; use the release that made it, or a later one", f.Version, formatVersion)
	case err != nil, f.Directory == "", slices.ContainsFunc(slices.Concat(f.Groups, f.Users), unnamed):
		return nil, errors.New("it is damaged: a field is missing or has the wrong type")
	}
	return f, history.Check(f.History)
}

func unnamed(document *edit.Document) bool {
	return document == nil || document.Name == "" || document.Namespace == ""
}

// userOf returns the part of a User's Document that this program knows.
func userOf(document *edit.Document) (*adminv1.User, error) {
	user := &adminv1.User{ObjectMeta: document.ObjectMeta}
	if err := json.Unmarshal(document.Spec, &user.Spec); err != nil {
		return nil, fmt.Errorf("reading its spec: %w", err)
	}
	return user, nil
}
