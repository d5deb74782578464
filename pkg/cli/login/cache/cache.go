// Package cache keeps sessions and tokens on a person's machine. It imports nothing of Kubernetes, so that package
// shortcut can use it.
package cache

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// renewMargin leaves a command that has just been given a token the time to use it.
const renewMargin = 2 * time.Minute

const memberInfix = ".member-"

// Entry is the stored format: one person's session at one service. The zero value is no session.
type Entry struct {
	Ticket       string    `json:"ticket"`
	Token        string    `json:"token,omitempty"`
	TokenExpires time.Time `json:"tokenExpiresAt,omitzero"`
}

// Fresh reports whether the token needs no renewal yet.
func (e Entry) Fresh(now time.Time) bool { return now.Add(renewMargin).Before(e.TokenExpires) }

// Print writes the token as the ExecCredential that kubectl expects.
func (e Entry) Print(out io.Writer) error {
	token, err := json.Marshal(e.Token)
	if err == nil {
		const credential = `{"kind":"ExecCredential","apiVersion":"client.authentication.k8s.io/v1","status":{"expirationTimestamp":%q,"token":%s}}` + "\n"
		_, err = fmt.Fprintf(out, credential, e.TokenExpires.UTC().Format(time.RFC3339), token)
	}
	return err
}

// Dir returns the folder of the caches. It is not in kubectl's --cache-dir, which holds nothing secret and so may be shared.
func Dir() (string, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("finding the session cache: %w", err)
	}
	return filepath.Join(home, ".kube", "cache", "roster"), nil
}

// Cache is the file of one Entry, which only its owner can read.
type Cache struct {
	Path string
}

// Open returns the cache for a User of a service, in a folder that it keeps private.
func Open(dir, serviceURL, user string) (Cache, error) {
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o700)); err != nil {
		return Cache{}, fmt.Errorf("preparing the session cache: %w", err)
	}
	// A digest, since a username may be nearly as long as a file name.
	digest := sha256.Sum256([]byte(serviceURL + " " + user))
	return Cache{Path: filepath.Join(dir, fmt.Sprintf("%x.json", digest[:16]))}, nil
}

// Member returns a login's cache for a member cluster, or the login's own for "". Each member has a file and a lock
// of its own, so one that hangs delays no other. Its Entry counts only while the login has the same ticket.
func (c Cache) Member(name string) Cache {
	if name != "" {
		c.Path += memberInfix + name + ".json"
	}
	return c
}

// EraseMembers removes the members' tokens from this machine. They are of no use once the session has ended,
// so a failure is ignored.
func (c Cache) EraseMembers() {
	files, _ := os.ReadDir(filepath.Dir(c.Path))
	for _, file := range files {
		if strings.HasPrefix(file.Name(), filepath.Base(c.Path)+memberInfix) && strings.HasSuffix(file.Name(), ".json") {
			_ = os.Remove(filepath.Join(filepath.Dir(c.Path), file.Name()))
		}
	}
}

// Read needs no lock, since the file is replaced whole. A damaged file counts as no session, which the
// next login repairs.
func (c Cache) Read() (Entry, error) {
	data, err := os.ReadFile(c.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Entry{}, fmt.Errorf("reading the session cache: %w", err)
	}
	var entry Entry
	if intact := json.Unmarshal(data, &entry) == nil && entry.Ticket != ""; !intact {
		entry = Entry{}
	}
	return entry, nil
}

// Update lets change edit the entry while no other process can, and stores the result even if change
// fails.
func (c Cache) Update(ctx context.Context, change func(*Entry) error) error {
	lock, err := c.Lock(ctx, ".lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	before, err := c.Read()
	if err != nil {
		return err
	}
	after := before
	err = change(&after)
	if after != before {
		if failure := c.write(after); failure != nil {
			return errors.Join(err, fmt.Errorf("writing the session cache: %w", failure))
		}
	}
	return err
}

// Lock waits for the lock of that suffix.
func (c Cache) Lock(ctx context.Context, suffix string) (*flock.Flock, error) {
	lock := flock.New(c.Path+suffix, flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("locking the session cache: %w", err)
	}
	return lock, nil
}

// Mark tells other runs that something has just happened. It is a hint, so a failure is ignored.
func (c Cache) Mark(suffix string) { _ = os.WriteFile(c.Path+suffix, []byte{'\n'}, 0o600) }

// AskedAgain notes that a process has asked for a token, and reports whether it was the last to do so,
// moments ago. It is a hint, so it takes no lock and any failure means no.
func (c Cache) AskedAgain(pid int) bool {
	const suffix = ".asker"
	recent := c.WrittenWithin(suffix, time.Minute)
	// It is overwritten in place: some file systems go to the disk when a file is truncated.
	file, err := os.OpenFile(c.Path+suffix, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return false
	}
	defer file.Close()
	asker := fmt.Sprintf("%20d", pid)
	last, _ := io.ReadAll(file)
	_, _ = file.WriteAt([]byte(asker), 0)
	return recent && string(last) == asker
}

// WrittenWithin reports whether the mark of that suffix is recent. The suffix "" stands for the entry itself.
func (c Cache) WrittenWithin(suffix string, span time.Duration) bool {
	info, err := os.Stat(c.Path + suffix)
	return err == nil && time.Since(info.ModTime()) < span
}

func (c Cache) write(entry Entry) error {
	if entry.Ticket == "" {
		return os.Remove(c.Path)
	}
	file, err := os.CreateTemp(filepath.Dir(c.Path), "new-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(json.NewEncoder(file).Encode(entry), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), c.Path)
}
