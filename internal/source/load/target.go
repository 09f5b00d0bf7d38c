package load

import (
	"context"
	"errors"
	"fmt"
	"go/build"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/source/modules"
	"github.com/graftgo/graft/internal/source/srcfs"
)

// A Target names a package in a way that survives a change of the working
// directory. With only From set, it is the package in that directory.
type Target struct {
	From    string   // the directory whose module applies
	Import  string   // an import path in that module's graph
	Version string   // if set, Import is in the module that is published at this version, and From is empty
	Files   []string // or the files that make up the package, all in From
	Text    string   // if set, the content of the one file, which is not on disk
	WorkDir string   // where the package was named, if anywhere
}

// isDirPattern reports whether an argument names directories, as opposed to import paths.
func isDirPattern(arg string) bool {
	return build.IsLocalImport(filepath.ToSlash(arg)) || filepath.IsAbs(arg)
}

// namedFromElsewhere reports whether the working directory is known and is not the target's.
func (t Target) namedFromElsewhere() bool { return t.WorkDir != "" && t.WorkDir != t.From }

// dirTarget returns the target for a directory.
func dirTarget(dir string) (Target, error) {
	wd, _ := os.Getwd() // an absolute name needs no working directory
	dir, err := filepath.Abs(dir)
	if err == nil && !inModule(dir) {
		dir = followIntoModule(dir)
	}
	return Target{From: dir, WorkDir: wd}, err
}

// importTarget returns the target for an import path in the working directory's module.
func importTarget(importPath string) (Target, error) {
	wd, err := os.Getwd()
	return Target{From: wd, Import: path.Clean(importPath), WorkDir: wd}, err
}

// SoleTarget returns the one package that an argument of "run" stands for: a directory,
// or else an import path in the working directory's module, or a pattern with one match.
func (c *Config) SoleTarget(ctx context.Context, arg string) (Target, error) {
	if c.osTree().IsDir(arg) && !strings.HasSuffix(arg, "...") {
		return dirTarget(arg)
	}
	targets, err := c.newLoader(ctx, c.osTree()).match(arg)
	switch {
	case err != nil:
		return Target{}, err
	case len(targets) == 0:
		return Target{}, fmt.Errorf("pattern %s matches no program", arg)
	case len(targets) == 1:
		return targets[0], nil
	}
	message := "pattern " + arg + " matches multiple packages:"
	for _, t := range targets {
		message += "\n\t" + t.String()
	}
	return Target{}, errors.New(message)
}

// String returns the import path, or else the directory.
func (t Target) String() string {
	if t.Import != "" {
		return t.Import
	}
	return shorten(t.From)
}

// FilesTarget returns the target made of the named files, whatever they are called.
// As under "go run", build constraints do not exclude them, and their language
// version is the latest unless a constraint gives another.
func FilesTarget(names []string) (Target, error) {
	if len(names) == 0 {
		return Target{}, errors.New("no go files listed")
	}
	var t Target
	t.WorkDir, _ = os.Getwd() // an absolute name needs no working directory
	for _, name := range names {
		abs, err := filepath.Abs(name)
		if err != nil {
			return Target{}, err
		}
		if len(names) == 1 && !goCouldRun(abs) {
			abs = followIntoModule(abs)
		}
		dir := filepath.Dir(abs)
		if t.From != "" && dir != t.From {
			return Target{}, fmt.Errorf("named files must all be in one directory; have %s and %s", filepath.Dir(names[0]), filepath.Dir(name))
		}
		t.From = dir
		if !slices.Contains(t.Files, abs) {
			t.Files = append(t.Files, abs)
		}
	}
	return t, nil
}

func inModule(dir string) bool {
	_, ok := modules.Root(srcfs.Tree{}, dir)
	return ok
}

// goCouldRun reports whether name is an ordinary Go file of a module. The go command
// takes such a file to be where its name says, even if it is a link.
func goCouldRun(name string) bool {
	if !strings.HasSuffix(name, ".go") || !inModule(filepath.Dir(name)) {
		return false
	}
	if info, err := os.Lstat(name); err != nil || info.Mode()&os.ModeSymlink == 0 {
		return true
	}
	// A link to a script is not: the go command cannot read its #! line.
	text, _ := srcfs.Tree{}.ReadText(name)
	return !strings.HasPrefix(string(text), "#!")
}

// followIntoModule resolves the symbolic links in a name, if they lead into another
// module. That is how a script is put on the PATH, and it needs its own requirements.
func followIntoModule(name string) string {
	real, err := filepath.EvalSymlinks(name)
	if err != nil {
		return name
	}
	realRoot, ok := modules.Root(srcfs.Tree{}, real)
	if !ok {
		return name
	}
	// The links may all lie above the module, and then they change nothing.
	if root, ok := modules.Root(srcfs.Tree{}, filepath.Dir(name)); ok {
		rel, _ := filepath.Rel(root, name)
		resolved, _ := filepath.EvalSymlinks(root)
		if resolved == realRoot && real == filepath.Join(realRoot, rel) {
			return name
		}
	}
	return real
}
