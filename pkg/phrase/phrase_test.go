package phrase

import "testing"

func TestFew(t *testing.T) {
	for count, want := range []string{"", "a", "a, b", "a, b and 1 more", "a, b and 2 more"} {
		if got := Few([]string{"a", "b", "c", "d"}[:count], 2); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
