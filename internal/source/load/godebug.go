package load

import (
	"fmt"
	"go/version"
	"maps"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/source/modules"
)

// godebug returns the program's default GODEBUG. The //go:debug lines are those
// of the given units.
func (l *loader) godebug(units []*unit) string {
	settings := make(map[string]string)
	for _, g := range l.ws.Godebug() {
		if err := checkSetting(g.Key, g.Value); err != nil {
			msg := fmt.Sprintf("godebug %s=%s, in go.mod or go.work: %v", g.Key, g.Value, err)
			l.errs = append(l.errs, &Error{Msg: msg})
		}
		settings[g.Key] = g.Value
	}
	for _, u := range units {
		seen := make(map[string]bool)
		for _, s := range u.files {
			l.readDebugLines(u, s, settings, seen)
		}
	}

	// Each setting that changed after this release keeps its old value, unless it is given.
	release := modules.Latest()
	if v, ok := settings["default"]; ok {
		release = version.Lang(v)
	} else if l.ws.InModule() {
		release = l.ws.GoVersion()
	}
	delete(settings, "default")
	for key, s := range godebugSettings {
		_, given := settings[key]
		if !given && s.exists() && s.changed != "" && version.Compare(release, s.changed) < 0 {
			settings[key] = s.old
		}
	}

	var list []string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		list = append(list, key+"="+settings[key])
	}
	return strings.Join(list, ",")
}

// readDebugLines adds the //go:debug lines of one of u's files to settings. Seen
// has the keys of those so far, which only a test may set again.
func (l *loader) readDebugLines(u *unit, s *source, settings map[string]string, seen map[string]bool) {
	for d := range directives(s.ast) {
		if d.verb != "debug" {
			continue
		}
		key, value, ok := strings.Cut(d.args, "=")
		invalid := checkSetting(key, value)
		switch {
		case d.Pos() > s.ast.Package || u.name != "main" && !s.isTest():
			l.errorf(d.Pos(), "misplaced //go:debug: it belongs at the top of package main or of a test")
		case !ok || strings.ContainsAny(d.args, " \t,"):
			l.errorf(d.Pos(), "usage: //go:debug key=value")
		case invalid != nil:
			l.errorf(d.Pos(), "//go:debug: %v", invalid)
		case s.isTest():
			settings[key] = value
		case seen[key]:
			l.errorf(d.Pos(), "repeated //go:debug for %s", key)
		default:
			settings[key] = value
			seen[key] = true
		}
	}
}

// checkSetting refuses what the go command does, in modload.CheckGodebug.
func checkSetting(key, value string) error {
	s, known := godebugSettings[key]
	switch {
	case key == "default" && !version.IsValid(value):
		return fmt.Errorf("value for default= must be goVERSION")
	case key == "default" && !reached(version.Lang(value)):
		return fmt.Errorf("default=%s too new (Graft is built with %s)", value, modules.Latest())
	case key == "default":
		return nil
	case !known || !reached(s.added):
		return fmt.Errorf("unknown setting %q", key)
	case s.exists():
		return nil
	case value == s.old || !reached("go1.27"):
		// From Go 1.27 on, a removed setting may still ask for what is now the only behaviour.
		return fmt.Errorf("setting %q was removed in %s", key, s.removed)
	}
	return nil
}

// reached reports whether the standard library is of the given release or a later one.
// It is true for "".
func reached(release string) bool { return version.Compare(modules.Latest(), release) >= 0 }
