package modget

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

// The queries are those of the Go Modules Reference:
//
//	v1.2.3               that version
//	v1, v1.2             the highest with that prefix
//	<v1.2.3, >=v1.2.3    the nearest on that side
//	latest               the highest
//	upgrade, patch       the highest (with the same minor version), but no lower than the current one
//	main, 1a2b3c4        a branch, tag or commit
//
// A release is preferred to a prerelease. Only an exact version or a revision can be a retracted one.

// followsCurrent reports whether a query starts from the version that is in use.
func followsCurrent(query string) bool { return query == "upgrade" || query == "patch" }

// A noMatchError says that a module exists, and has no version that a query admits.
type noMatchError struct{ path, query string }

func (e noMatchError) Error() string {
	return fmt.Sprintf("module %s: no matching versions for query %q", e.path, e.query)
}

func (noMatchError) Is(target error) bool { return target == fs.ErrNotExist }

// findPackage returns the module that has a package, at the version that a query gives.
// The longest module path wins. Failing all, importPath may be a module with no package at its top.
// Current has the versions that are selected so far.
func (e *editor) findPackage(ctx context.Context, importPath, query string, current map[string]string) (m module.Version, isPackage bool, err error) {
	ws, err := e.open(nil)
	if err != nil {
		return m, false, err
	}
	var without module.Version // the first that exists, and lacks the package
	var notFound error
	for prefix := importPath; prefix != "."; prefix = path.Dir(prefix) {
		m.Path = prefix
		m.Version, err = e.query(ctx, prefix, query, current[prefix])
		if err == nil {
			isPackage, err = ws.Provides(ctx, m, importPath)
		}
		_, moduleExists := errors.AsType[noMatchError](err)
		switch {
		case isPackage:
			return m, true, nil
		case err == nil:
			without = cmp.Or(without, m)
		case !errors.Is(err, fs.ErrNotExist) && without.Path == "":
			return m, false, err
		case notFound == nil || moduleExists:
			notFound = err
		}
	}
	switch without.Path {
	case "":
		return m, false, notFound
	case importPath:
		return without, false, nil
	}
	return m, false, fmt.Errorf("module %s@%s found (%s), but does not contain package %s", without.Path, query, without.Version, importPath)
}

// query returns the version of a module that a query stands for. Current is the selected one, or "".
func (e *editor) query(ctx context.Context, modPath, query, current string) (string, error) {
	admits, lowest, err := parseQuery(query, current)
	if err != nil {
		return "", err
	}
	if admits == nil {
		return e.queryRevision(ctx, module.Version{Path: modPath, Version: query})
	}
	// Whoever names a version from before modules, or has one, is not steered away from those.
	named := strings.TrimLeft(query, "<>=")
	_, pathMajor, _ := module.SplitPathVersion(modPath)
	keepsCurrent := current != "" && followsCurrent(query)
	wantsIncompatible := keepsCurrent && isIncompatible(current) || semver.IsValid(named) && module.CheckPathMajor(named, pathMajor) != nil

	versions, err := e.allowedVersions(ctx, modPath, wantsIncompatible)
	if err != nil {
		return "", err
	}
	best := choose(slices.DeleteFunc(versions, func(v string) bool { return !admits(v) }), lowest)
	switch {
	case keepsCurrent && (best == "" && !module.IsPseudoVersion(current) || e.isOlderCommit(ctx, modPath, best, current)):
		return current, nil
	case best != "":
		return best, nil
	case semver.IsValid(named):
		return "", noMatchError{modPath, query}
	}

	best, err = e.untagged(ctx, modPath)
	switch {
	case err == nil && admits(best):
		return best, nil
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return "", err
	case keepsCurrent:
		return current, nil
	}
	return "", noMatchError{modPath, query}
}

// parseQuery returns the test that a version must pass, and whether the lowest that does is wanted.
// There is no test if the query names one revision.
func parseQuery(query, current string) (admits func(v string) bool, lowest bool, err error) {
	bound := strings.TrimLeft(query, "<>=")
	operator := strings.TrimSuffix(query, bound)
	isPrefix := semver.IsValid(bound) && strings.Count(bound, ".") < 2
	switch {
	case query == "latest":
		return func(string) bool { return true }, false, nil
	case query == "upgrade":
		return func(v string) bool { return semver.Compare(v, current) >= 0 }, false, nil
	case query == "patch" && current == "":
		return nil, false, &notRequiredError{}
	case query == "patch":
		return func(v string) bool {
			return semver.MajorMinor(v) == semver.MajorMinor(current) && semver.Compare(v, current) >= 0
		}, false, nil
	case operator == "" && isPrefix:
		// A prerelease of v1.2.0 comes before v1.2.
		return func(v string) bool { return strings.HasPrefix(v, bound+".") && semver.Compare(v, bound) >= 0 }, false, nil
	case operator == "":
		return nil, false, nil
	case !semver.IsValid(bound) || !slices.Contains([]string{"<", "<=", ">", ">="}, operator):
		return nil, false, fmt.Errorf("invalid version query %q", query)
	case isPrefix && (operator == "<=" || operator == ">"):
		return nil, false, fmt.Errorf("ambiguous semantic version %q in range %q", bound, query)
	}
	lowest = operator[0] == '>'
	return func(v string) bool {
		order := semver.Compare(v, bound)
		if order == 0 {
			return strings.HasSuffix(operator, "=")
		}
		return order > 0 == lowest
	}, lowest, nil
}

// A notRequiredError refuses the query "patch" for a module that has no current version.
type notRequiredError struct{}

func (*notRequiredError) Error() string {
	return `cannot query version "patch": no existing version is required`
}
func (*notRequiredError) Is(target error) bool { return target == fs.ErrNotExist }

// choose returns the highest or the lowest release among sorted versions, or else prerelease, or else "".
func choose(versions []string, lowest bool) string {
	releases := slices.DeleteFunc(slices.Clone(versions), func(v string) bool { return semver.Prerelease(v) != "" })
	if len(releases) > 0 {
		versions = releases
	}
	switch {
	case len(versions) == 0:
		return ""
	case lowest:
		return versions[0]
	}
	return versions[len(versions)-1]
}

// queryRevision is query for an exact version, a branch or a commit.
func (e *editor) queryRevision(ctx context.Context, m module.Version) (string, error) {
	isReplaced := e.isReplaced(m) && m.Version == module.CanonicalVersion(m.Version)
	if !isReplaced && !e.client.IsCached(m) {
		info, err := e.client.Stat(ctx, m.Path, m.Version)
		if err != nil && module.Check(m.Path, "v"+m.Version) == nil {
			return "", fmt.Errorf("%w\n\ta version starts with v, as in v%s", err, m.Version)
		}
		if err != nil {
			return "", err
		}
		m.Version = info.Version
	}
	if e.isExcluded(m) {
		return "", fmt.Errorf("%v: excluded by go.mod", m)
	}
	return m.Version, nil
}

// untagged returns the version to use of a module that has no suitable tag.
func (e *editor) untagged(ctx context.Context, modPath string) (string, error) {
	info, err := e.client.Latest(ctx, modPath)
	m := module.Version{Path: modPath, Version: info.Version}
	switch {
	case err != nil && e.isReplaced(m):
		_, pathMajor, _ := module.SplitPathVersion(modPath)
		return module.ZeroPseudoVersion(module.PathMajorPrefix(pathMajor)), nil
	case err != nil:
		return "", err
	case !e.isAllowed(ctx, m):
		return "", fs.ErrNotExist
	}
	return m.Version, nil
}

// isOlderCommit reports whether a tag, though it sorts later, was made before the commit that current names.
func (e *editor) isOlderCommit(ctx context.Context, modPath, tag, current string) bool {
	committed, err := module.PseudoVersionTime(current)
	if tag == "" || err != nil {
		return false
	}
	info, err := e.client.Stat(ctx, modPath, tag)
	return err == nil && info.Time.Before(committed)
}

func (e *editor) isExcluded(m module.Version) bool {
	return slices.ContainsFunc(e.file.Exclude, func(x *modfile.Exclude) bool { return x.Mod == m })
}

func (e *editor) isReplaced(m module.Version) bool {
	return slices.ContainsFunc(e.file.Replace, func(r *modfile.Replace) bool {
		return r.Old == m || r.Old == module.Version{Path: m.Path}
	})
}
