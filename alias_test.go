package graft_test

import "testing"

var settings struct{ Name, Limit int }

func TestHostVariableWithSeveralNames(t *testing.T) {
	r := newRig(t, exporting(map[string]any{"Settings": &settings, "Limit": &settings.Limit, "OldLimit": &settings.Limit}))
	pkg := r.load(`
func Field() int { api.Settings.Limit = 1; api.Limit = 2; return api.Settings.Limit }
func Twice() int { api.OldLimit = 1; api.Limit = 2; return api.OldLimit }
func Whole() int { api.Limit = 1; api.Settings = struct{ Name, Limit int }{0, 2}; return api.Limit }
func Loop() (n int) {
	for api.Limit = 0; api.OldLimit < 2 && n < 10; api.Limit++ {
		n++
	}
	return n
}`)
	for _, name := range []string{"Field", "Twice", "Whole", "Loop"} {
		if got := lookup[func() int](t, pkg, name)(); got != 2 {
			t.Errorf("%s returned %d, want 2", name, got)
		}
	}
}
