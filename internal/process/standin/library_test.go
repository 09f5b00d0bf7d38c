//go:build linux

package standin_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/standin"
	"github.com/graftgo/graft/internal/source/hostpkg"
	"github.com/graftgo/graft/std/command"
)

// A member is an exported variable, function or method of the standard library.
type member struct {
	path, name string // the name of a method is "Type.Method"
	key        string // as in types.Func.FullName
	typ        reflect.Type
	isVar      bool
}

// members lists those of a package. A method's type has the receiver first.
func members(p *host.Package) (list []member) {
	if p.Symbols == nil {
		return nil
	}
	for _, s := range p.Symbols() {
		switch s.Kind {
		case host.Var, host.Func:
			list = append(list, member{p.Path, s.Name, p.Path + "." + s.Name, s.Type(), s.Kind == host.Var})
		case host.Type:
			for m := range reflect.PointerTo(s.Type()).Methods() {
				star := "*"
				if onValue, ok := s.Type().MethodByName(m.Name); ok {
					m, star = onValue, ""
				}
				key := "(" + star + p.Path + "." + s.Name + ")." + m.Name
				list = append(list, member{path: p.Path, name: s.Name + "." + m.Name, key: key, typ: m.Type})
			}
		}
	}
	return list
}

var settingName = regexp.MustCompile(`^(Set|Register|Start|Reset)[^.]*$`)

// isCandidate reports whether m needs a row, for a reason other than what its body writes.
func (m member) isCandidate() bool {
	if m.isVar {
		return m.typ != reflect.TypeFor[error]()
	}
	closes := func(t reflect.Type) bool {
		return t.Implements(reflect.TypeFor[io.Closer]()) ||
			t.Kind() == reflect.Pointer && t.Implements(reflect.TypeFor[interface{ Close() }]()) && t.Elem().PkgPath() != "reflect"
	}
	return settingName.MatchString(m.name) || slices.ContainsFunc(slices.Collect(m.typ.Outs()), closes)
}

// A row is one name or pattern of library.txt.
type row struct {
	class, path, pattern string
	optional, used       bool
}

func readTable(t *testing.T) (rows []*row) {
	text, err := os.ReadFile("library.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		fields := strings.Fields(line)
		if len(fields) == 0 || strings.HasPrefix(line, "#") {
			continue
		}
		for _, name := range fields[2:] {
			pattern, optional := strings.CutSuffix(name, "?")
			rows = append(rows, &row{class: fields[0], path: fields[1], pattern: pattern, optional: optional})
		}
	}
	return rows
}

// classOf returns the class of the first row for m, or "".
func classOf(rows []*row, m member) string {
	for _, r := range rows {
		prefix, isPrefix := strings.CutSuffix(r.pattern, "*")
		if r.path == m.path && (r.pattern == m.name || isPrefix && strings.HasPrefix(m.name, prefix)) {
			r.used = true
			return r.class
		}
	}
	return ""
}

// guardsOwn matches what package guard replaces in order to stop code or to catch its failures.
var guardsOwn = regexp.MustCompile(`^(\(?\*?(sync|context|reflect|maps|iter)\.|(os|syscall)\.Exit|time\.(Sleep|AfterFunc)|runtime\.(Goexit|SetFinalizer|addCleanup|AddCleanup))`)

func newCatalog(t *testing.T) *hostpkg.Catalog {
	standin.Load()
	catalog, err := hostpkg.NewCatalog(command.Packages(), goabi.Methods)
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

func TestLibraryTable(t *testing.T) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Skip("there is no toolchain whose source to read")
	}
	src := filepath.Join(strings.TrimSpace(string(goroot)), "src")
	rows := readTable(t)
	policy := guard.Policy{Imports: newCatalog(t)}
	for _, p := range command.Packages() {
		writes := writers(t, src, p.Path)
		for _, key := range writes {
			// A generic function has no symbol.
			classOf(rows, member{path: p.Path, name: strings.TrimPrefix(key, p.Path+".")})
		}
		for _, m := range members(p) {
			replaced, _ := policy.ReplacesFunc(m.key)
			if replaced && guardsOwn.MatchString(m.key) {
				continue
			}
			class := classOf(rows, m)
			if !replaced && !m.isCandidate() && !slices.Contains(writes, m.key) && !isStandInClass(class) {
				continue
			}
			if m.isVar {
				replaced = policy.ReplacesVar(m.key)
			}
			switch {
			case class == "":
				t.Errorf("%s is not in library.txt", m.key)
			case m.isVar && class == "shared":
				// The instance says so when it is linked.
			case replaced != (isStandInClass(class) || class == "copy"):
				t.Errorf("%s is %q in library.txt, but whether it is replaced is %t", m.key, class, replaced)
			}
		}
	}
	for _, r := range rows {
		if !r.used && !r.optional {
			t.Errorf("library.txt has %s %s, which the library has not", r.path, r.pattern)
		}
	}
}

func isStandInClass(class string) bool {
	return slices.Contains([]string{"own", "closed", "inert", "refused", "metered", "locked"}, class)
}

// Compiled code calls a stand-in as if it were the original, and nothing else checks that.
func TestStandInsHaveTheTypesOfTheOriginals(t *testing.T) {
	catalog := newCatalog(t)
	engine := guard.NewEngine(guard.Config{})
	engine.SetImports(catalog)
	in := engine.NewInstance(guard.Config{})
	defer in.Release()

	checked := 0
	for _, p := range command.Packages() {
		for _, m := range members(p) {
			fn, ok := in.Func(m.key)
			if !ok || guardsOwn.MatchString(m.key) {
				continue
			}
			checked++
			if fn.Type() != m.typ {
				t.Errorf("%s is a %v, but its stand-in is a %v", m.key, m.typ, fn.Type())
			}
			_, static := goabi.StaticCode(goabi.Funcval(fn))
			if _, fixed := (guard.Policy{Imports: catalog}).ReplacesFunc(m.key); fixed && !static {
				t.Errorf("the stand-in for %s is fixed, but is a closure", m.key)
			}
		}
	}
	if checked < 200 {
		t.Errorf("only %d stand-ins were found", checked)
	}
}
