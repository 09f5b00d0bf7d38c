package modget

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

// taggedVersions returns a module's versions, from the lowest: those that the proxy
// lists, and those that go.mod replaces.
func (e *editor) taggedVersions(ctx context.Context, modPath string) ([]string, error) {
	versions, err := e.tags.get(modPath, func() ([]string, error) { return e.listVersions(ctx, modPath) })
	return slices.Clone(versions), err
}

func (e *editor) listVersions(ctx context.Context, modPath string) ([]string, error) {
	versions, err := e.client.Versions(ctx, modPath)
	for _, r := range e.file.Replace {
		if r.Old.Path != modPath {
			continue
		}
		if errors.Is(err, fs.ErrNotExist) {
			err = nil // it need never have been published
		}
		if r.Old.Version != "" {
			versions = append(versions, r.Old.Version)
		}
	}
	semver.Sort(versions)
	return versions, err
}

// allowedVersions returns the tagged versions that are neither excluded nor retracted.
func (e *editor) allowedVersions(ctx context.Context, modPath string, wantsIncompatible bool) ([]string, error) {
	versions, err := e.taggedVersions(ctx, modPath)
	if err != nil {
		return nil, err
	}
	versions = slices.DeleteFunc(versions, func(v string) bool {
		return !e.isAllowed(ctx, module.Version{Path: modPath, Version: v})
	})
	if wantsIncompatible {
		return versions, nil
	}
	return e.preferCompatible(ctx, modPath, versions)
}

func (e *editor) isAllowed(ctx context.Context, m module.Version) bool {
	return !e.isExcluded(m) && e.noticesOf(ctx, m.Path).retraction(m.Version) == nil
}

func isIncompatible(v string) bool { return strings.HasSuffix(v, "+incompatible") }

// preferCompatible drops the +incompatible versions if the highest of the others has a go.mod
// file. Then the author has taken up modules, and the higher tags are from before that.
func (e *editor) preferCompatible(ctx context.Context, modPath string, versions []string) ([]string, error) {
	first := slices.IndexFunc(versions, isIncompatible)
	if first <= 0 {
		return versions, nil
	}
	text, err := e.client.GoMod(ctx, module.Version{Path: modPath, Version: versions[first-1]})
	if err != nil {
		return nil, err
	}
	madeUpByProxy := "module " + modfile.AutoQuote(modPath) + "\n"
	if string(text) == madeUpByProxy {
		return versions, nil
	}
	return versions[:first], nil
}

// notices are what a module's author says about it, in the go.mod of its latest version.
type notices struct {
	retracted  []*modfile.Retract
	deprecated string
}

// noticesOf returns a module's notices. As in the go command, it is no error if they cannot be read.
func (e *editor) noticesOf(ctx context.Context, modPath string) *notices {
	n, _ := e.notices.get(modPath, func() (*notices, error) { return e.readNotices(ctx, modPath), nil })
	return n
}

func (e *editor) readNotices(ctx context.Context, modPath string) *notices {
	if e.isReplaced(module.Version{Path: modPath}) {
		return new(notices)
	}
	file, err := e.latestGoMod(ctx, modPath)
	if err != nil || file.Module == nil {
		return new(notices)
	}
	return &notices{retracted: file.Retract, deprecated: file.Module.Deprecated}
}

// latestGoMod returns the go.mod of a module's latest version, even if that retracts itself.
func (e *editor) latestGoMod(ctx context.Context, modPath string) (*modfile.File, error) {
	versions, err := e.taggedVersions(ctx, modPath)
	if err != nil {
		return nil, err
	}
	versions, err = e.preferCompatible(ctx, modPath, versions)
	if err != nil {
		return nil, err
	}
	latest := choose(versions, false)
	if latest == "" {
		info, err := e.client.Latest(ctx, modPath)
		if err != nil {
			return nil, err
		}
		latest = info.Version
	}
	return e.goMod(ctx, module.Version{Path: modPath, Version: latest})
}

// goMod returns the go.mod of a published module.
func (e *editor) goMod(ctx context.Context, m module.Version) (*modfile.File, error) {
	text, err := e.client.GoMod(ctx, m)
	if err != nil {
		return nil, err
	}
	return modfile.ParseLax(m.String()+"/go.mod", text, nil)
}

// retraction returns the line that retracts a version, or nil.
func (n *notices) retraction(v string) *modfile.Retract {
	for _, r := range n.retracted {
		if semver.Compare(r.Low, v) <= 0 && semver.Compare(v, r.High) <= 0 {
			return r
		}
	}
	return nil
}

// warn passes on the notices of the modules that were asked for.
func (e *editor) warn(ctx context.Context) {
	for _, m := range sorted(e.roots) {
		if !e.found[m.Path] {
			continue
		}
		n := e.noticesOf(ctx, m.Path)
		if n.deprecated != "" {
			fmt.Fprintf(e.log, "graft: module %s is deprecated: %q\n", m.Path, n.deprecated)
		}
		if r := n.retraction(m.Version); r != nil {
			reason := ""
			if r.Rationale != "" {
				reason = fmt.Sprintf(": %q", r.Rationale)
			}
			fmt.Fprintf(e.log, "graft: warning: %v: retracted by module author%s\n", m, reason)
		}
	}
}
