package client

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"
)

// Entry is the stored format: one person's session at one service. The zero value is no session.
type Entry struct {
	Ticket       string    `json:"ticket"`
	Token        string    `json:"token,omitempty"`
	TokenExpires time.Time `json:"tokenExpiresAt,omitzero"`
}

// Cache is the file of one Entry, which only its owner can read.
type Cache struct {
	Path string
}

// OpenCache returns the cache for a User of a service, in a folder that it keeps private.
func OpenCache(dir, serviceURL, user string) (Cache, error) {
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o700)); err != nil {
		return Cache{}, fmt.Errorf("preparing the session cache: %w", err)
	}
	// A digest, since a username may be nearly as long as a file name.
	digest := sha256.Sum256([]byte(serviceURL + " " + user))
	return Cache{Path: filepath.Join(dir, fmt.Sprintf("%x.json", digest[:16]))}, nil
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
	lock, err := c.lock(ctx, ".lock")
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

func (c Cache) lock(ctx context.Context, suffix string) (*flock.Flock, error) {
	lock := flock.New(c.Path+suffix, flock.SetPermissions(0o600))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("locking the session cache: %w", err)
	}
	return lock, nil
}

// mark tells other runs that something has just happened. It is a hint, so a failure is no matter.
func (c Cache) mark(suffix string) { _ = os.WriteFile(c.Path+suffix, []byte{'\n'}, 0o600) }

// AskedAgain notes that a process has asked for a token, and reports whether it was the last to do so,
// moments ago. It is a hint, so it takes no lock and any failure means no.
func (c Cache) AskedAgain(pid int) bool {
	path, asker := c.Path+".asker", strconv.Itoa(pid)
	last, _ := os.ReadFile(path)
	again := string(last) == asker && writtenWithin(path, time.Minute)
	_ = os.WriteFile(path, []byte(asker), 0o600)
	return again
}

func writtenWithin(path string, span time.Duration) bool {
	info, err := os.Stat(path)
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
