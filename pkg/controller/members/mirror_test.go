package members

import (
	"errors"
	"strconv"
	"testing"
)

func TestTheMirrorKeepsWhatIsNewest(t *testing.T) {
	k := key{kindUser, "lena"}
	at := func(version string) *held { return &held{uid: "a", version: version} }
	for name, c := range map[string]struct {
		steps func(*mirror) error
		want  string
	}{
		"a list that is older than a write": {func(m *mirror) error {
			m.beginList()
			return errors.Join(m.answered(k, nil, at("5")), m.replace(kindUser, "4", map[key]*held{}))
		}, "5"},
		"a list that is newer than a write": {func(m *mirror) error {
			m.beginList()
			return errors.Join(m.answered(k, nil, at("5")), m.replace(kindUser, "7", map[key]*held{k: at("6")}))
		}, "6"},
		"a member that was restored": {func(m *mirror) error {
			err := m.observe(k, at("9"), false)
			m.beginList()
			return errors.Join(err, m.replace(kindUser, "3", map[key]*held{k: at("2")}))
		}, "2"},
		"an event that is older than a write": {func(m *mirror) error {
			return errors.Join(m.answered(k, nil, at("5")), m.observe(k, at("4"), true))
		}, "5"},
		"an answer that comes after the deletion": {func(m *mirror) error {
			return errors.Join(m.observe(k, at("6"), true), m.answered(k, nil, at("5")))
		}, ""},
	} {
		m, have := newMirror(), ""
		err := c.steps(m)
		if h := m.get(k); h != nil {
			have = h.version
		}
		if err != nil || have != c.want {
			t.Errorf("%s: have %q and %v, want %q", name, have, err, c.want)
		}
	}
}

func TestTheMirrorIsBounded(t *testing.T) {
	m, half := newMirror(), &held{size: mirrorBudget/2 + 1}
	if err := errors.Join(m.observe(key{kindUser, "a"}, half, false), m.observe(key{kindUser, "a"}, half, false)); err != nil {
		t.Fatal(err)
	}
	for _, err := range []error{m.observe(key{kindUser, "b"}, half, false), m.replace(kindGroup, "1", map[key]*held{{kindGroup, "b"}: half})} {
		if !errors.Is(err, errTooMuch) {
			t.Errorf("have %v", err)
		}
	}
}

func TestASwampedLinkListsNoMore(t *testing.T) {
	l := &link{pending: map[key]pending{}}
	for i := range mostPending + 1 {
		l.pending[key{kindUser, strconv.Itoa(i)}] = pending{}
	}
	if _, err := l.fill(t.Context(), kindUser); !errors.Is(err, errTooMuch) {
		t.Errorf("have %v", err)
	}
}
