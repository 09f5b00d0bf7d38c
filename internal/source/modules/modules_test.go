package modules

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/mod/module"

	"github.com/graftgo/graft/internal/source/srcfs"
)

// published holds the go.mod of each module in the store, less its module line.
// Each has a package at its root and another in "sub".
var published = map[string]string{
	"x.io/a@v1.0.0":     "go 1.20\nrequire x.io/c v1.0.0",
	"x.io/b@v1.0.0":     "go 1.20\nrequire x.io/c v1.1.0",
	"x.io/c@v1.0.0":     "go 1.17",
	"x.io/c@v1.1.0":     "go 1.18\nrequire x.io/d v1.0.0",
	"x.io/d@v1.0.0":     "go 1.19",
	"x.io/old@v1.0.0":   "require x.io/b v1.0.0",
	"x.io/new@v1.0.0":   "go 1.999",
	"x.io/a/sub@v1.0.0": "go 1.21",
	"x.io/a/in@v1.0.0":  "go 1.21",
	"x.io/e@v1.0.0":     "go 1.21",
	"x.io/e@v1.1.0":     "go 1.21\nrequire x.io/b v1.0.0",
	"x.io/cycle@v1.0.0": "require m v1.0.0",
	"m@v1.0.0":          "require x.io/c v1.1.0",
}

type fakeStore struct{ fs.FS }

func (s fakeStore) GoMod(_ context.Context, m module.Version) ([]byte, error) {
	return fs.ReadFile(s, m.String()+"/go.mod")
}

func (fakeStore) Dir(_ context.Context, m module.Version) (dir, sum string, err error) {
	return m.String(), "h1:" + m.Path, nil
}

func TestResolve(t *testing.T) {
	type files = map[string]string
	const vendored = "# x.io/a v1.0.0\n## explicit; go 1.19\nx.io/a\n"
	for _, c := range []struct {
		name     string
		gomod    string // of the module "m" in directory "m", less its module line
		files    files
		settings Settings
		path     string
		want     string // the directory and language version, or part of the error
	}{
		{name: "own", gomod: "go 1.22.3", files: files{"m/p/p.go": ""}, path: "m/p", want: "m/p go1.22"},
		{name: "no version", files: files{"m/p.go": ""}, path: "m", want: "m go1.16"},
		{name: "nested", files: files{"m/p/q/q.go": "", "m/p/go.mod": ""}, path: "m/p/q", want: "not found"},
		{name: "too new", gomod: "go 1.999", want: "requires go >= 1.999"},
		{name: "dependency too new", gomod: "go 1.22\nrequire x.io/new v1.0.0", path: "x.io/new", want: "requires go >= 1.999"},
		{name: "lazy", gomod: "go 1.22\nrequire x.io/a v1.0.0\nrequire x.io/missing v1.0.0", path: "x.io/a/sub", want: "x.io/a@v1.0.0/sub go1.20"},
		{name: "nested module", gomod: "go 1.22\nrequire x.io/a v1.0.0\nrequire x.io/a/in v1.0.0", path: "x.io/a/in", want: "x.io/a/in@v1.0.0 go1.21"},
		{name: "ambiguous", gomod: "go 1.22\nrequire x.io/a v1.0.0\nrequire x.io/a/sub v1.0.0", path: "x.io/a/sub", want: "ambiguous import"},
		{
			name: "ambiguous with the main module", gomod: "go 1.22\nrequire m/p v0.0.0\nreplace m/p => ../p",
			files: files{"m/p/p.go": "", "p/go.mod": "module m/p", "p/p.go": ""}, path: "m/p", want: "ambiguous import",
		},
		{name: "own published version", gomod: "go 1.16\nrequire x.io/cycle v1.0.0\nrequire x.io/a v1.0.0", path: "x.io/c", want: "x.io/c@v1.1.0 go1.18"},
		{name: "highest", gomod: "go 1.16\nrequire x.io/a v1.0.0\nrequire x.io/b v1.0.0", path: "x.io/c", want: "x.io/c@v1.1.0 go1.18"},
		{name: "beyond the roots", gomod: "go 1.22\nrequire x.io/b v1.0.0", path: "x.io/c", want: "x.io/c@v1.1.0 go1.18"},
		{name: "pruned", gomod: "go 1.22\nrequire x.io/b v1.0.0", path: "x.io/d", want: "not found"},
		{name: "unpruned", gomod: "go 1.22\nrequire x.io/b v1.0.0\nrequire x.io/old v1.0.0", path: "x.io/d", want: "x.io/d@v1.0.0 go1.19"},
		{name: "untidy", gomod: "go 1.22\nrequire x.io/b v1.0.0\nrequire x.io/c v1.0.0", path: "x.io/b", want: "updates to go.mod needed"},
		{
			name: "untidy with -mod=mod", gomod: "go 1.22\nrequire x.io/b v1.0.0\nrequire x.io/c v1.0.0",
			settings: Settings{Mod: "mod"}, path: "x.io/d", want: "x.io/d@v1.0.0 go1.19",
		},
		{
			name: "exclude", gomod: "go 1.16\nrequire x.io/a v1.0.0\nrequire x.io/b v1.0.0\nexclude x.io/c v1.1.0",
			path: "x.io/c", want: "x.io/c@v1.0.0 go1.17",
		},
		{
			name: "replace by module", gomod: "go 1.22\nrequire x.io/c v1.0.0\nreplace x.io/c v1.0.0 => x.io/d v1.0.0\nreplace x.io/c => ./no",
			path: "x.io/c", want: "x.io/d@v1.0.0 go1.19",
		},
		{
			name: "replace by directory", gomod: "go 1.22\nrequire lib v0.0.0\nreplace lib => ../fork",
			files: files{"fork/go.mod": "module other\ngo 1.21", "fork/f.go": ""}, path: "lib", want: "fork go1.21",
		},
		{
			name: "vendor", gomod: "go 1.22\nrequire x.io/a v1.0.0",
			files: files{"m/vendor/modules.txt": vendored, "m/vendor/x.io/a/a.go": ""}, path: "x.io/a", want: "m/vendor/x.io/a go1.19",
		},
		{
			name: "vendor with -mod=mod", gomod: "go 1.22\nrequire x.io/a v1.0.0", settings: Settings{Mod: "mod"},
			files: files{"m/vendor/modules.txt": vendored, "m/vendor/x.io/a/a.go": ""}, path: "x.io/a", want: "x.io/a@v1.0.0 go1.20",
		},
		{
			name: "stale vendor", gomod: "go 1.22\nrequire x.io/a v1.1.0",
			files: files{"m/vendor/modules.txt": vendored}, path: "x.io/a", want: "inconsistent vendoring",
		},
		{
			name: "vendor in a file system without a go line", gomod: "require x.io/a v1.0.0",
			files: files{"m/vendor/modules.txt": vendored, "m/vendor/x.io/a/a.go": ""}, path: "x.io/a", want: "m/vendor/x.io/a go1.19",
		},
		{
			name: "replaced since vendoring", gomod: "go 1.22\nrequire x.io/a v1.0.0\nreplace x.io/a => ../fork",
			files: files{"m/vendor/modules.txt": vendored}, path: "x.io/a", want: "x.io/a is replaced by ../fork, but vendor/modules.txt has it as not replaced",
		},
		{
			name: "no longer replaced", gomod: "go 1.22\nrequire x.io/a v1.0.0",
			files: files{"m/vendor/modules.txt": "# x.io/a v1.0.0 => x.io/b v1.0.0\n## explicit\nx.io/a\n"}, path: "x.io/a", want: "is not replaced, but",
		},
		{
			name: "no longer required", gomod: "go 1.22",
			files: files{"m/vendor/modules.txt": vendored}, path: "x.io/a", want: "no go.mod requires it",
		},
		{
			name: "stale workspace vendor", gomod: "go 1.22\nrequire x.io/a v1.1.0",
			files: files{"go.work": "use ./m", "vendor/modules.txt": "## workspace\n" + vendored}, path: "x.io/a", want: "go work vendor",
		},
		{
			name: "published member selects", gomod: "go 1.22\nrequire x.io/b v1.0.0\nrequire x.io/c v1.0.0",
			files: files{"go.work": "use ./m\nuse ./n", "n/go.mod": "module x.io/b\ngo 1.22"}, path: "x.io/c", want: "x.io/c@v1.1.0 go1.18",
		},
		{
			name: "workspace reads below a raised module", gomod: "go 1.22\nrequire x.io/e v1.0.0",
			files: files{"go.work": "use ./m\nuse ./n", "n/go.mod": "module n\ngo 1.22\nrequire x.io/e v1.1.0"},
			path:  "x.io/c", want: "x.io/c@v1.1.0 go1.18",
		},
		{
			name: "workspace replaces another version", gomod: "go 1.22\nrequire x.io/c v1.0.0\nreplace x.io/c => x.io/d v1.0.0",
			files: files{"go.work": "use ./m\nreplace x.io/c v1.1.0 => ./no"}, path: "x.io/c", want: "x.io/d@v1.0.0 go1.19",
		},
		{
			name: "workspace", gomod: "go 1.22\nrequire x.io/a v1.0.0",
			files: files{"go.work": "go 1.22\nuse ./m\nuse ./n", "n/go.mod": "module x.io/a\ngo 1.21", "n/n.go": ""},
			path:  "x.io/a", want: "n go1.21",
		},
		{
			name: "workspace off", gomod: "go 1.22\nrequire x.io/a v1.0.0", settings: Settings{Work: "off"},
			files: files{"go.work": "wrong"}, path: "x.io/a", want: "x.io/a@v1.0.0 go1.20",
		},
		{
			name: "workspace selects", gomod: "go 1.22\nrequire x.io/c v1.0.0",
			files: files{"go.work": "use ./m\nuse ./n", "n/go.mod": "module n\ngo 1.22\nrequire x.io/b v1.0.0"},
			path:  "x.io/c", want: "x.io/c@v1.1.0 go1.18",
		},
		{
			name: "workspace replaces", gomod: "go 1.22\nrequire x.io/c v1.0.0\nreplace x.io/c v1.0.0 => ./no",
			files: files{"go.work": "use ./m\nreplace x.io/c => x.io/d v1.0.0"}, path: "x.io/c", want: "x.io/d@v1.0.0 go1.19",
		},
		{
			name: "workspace conflict", gomod: "replace x.io/c => ./c",
			files: files{"go.work": "use ./m\nuse ./n", "n/go.mod": "module n\nreplace x.io/c => ./c"}, want: "conflicting replacements",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			fsys := fstest.MapFS{"m/go.mod": {Data: []byte("module m\n" + c.gomod)}}
			for name, text := range c.files {
				fsys[name] = &fstest.MapFile{Data: []byte(text)}
			}
			for m, text := range published {
				path, _, _ := strings.Cut(m, "@")
				fsys[m+"/go.mod"] = &fstest.MapFile{Data: []byte("module " + path + "\n" + text)}
				fsys[m+"/p.go"], fsys[m+"/sub/p.go"] = &fstest.MapFile{}, &fstest.MapFile{}
			}
			c.settings.OpenStore = func(Sums) (Store, error) { return fakeStore{fsys}, nil }

			var loc Location
			w, err := Open(srcfs.Of(fsys), "m", c.settings)
			if err == nil {
				loc, err = w.Resolve(t.Context(), cmp.Or(c.path, "m"))
			}
			got := filepath.ToSlash(loc.Dir) + " " + loc.Module.GoVersion
			if err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}

func TestNoModuleInTemporaryDirectory(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module stray"), 0o666); err != nil {
		t.Fatal(err)
	}
	if _, ok := Root(srcfs.Tree{}, dir); !ok {
		t.Error("a module below the temporary directory was not found")
	}
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir)
	if _, ok := Root(srcfs.Tree{}, filepath.Join(dir, "scratch")); ok {
		t.Error("the temporary directory itself counts as a module")
	}
}
