package graft_test

import (
	"errors"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/graftgo/graft"
	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/std"
)

// standard returns a package of the standard library.
func standard(path string) *host.Package {
	all := std.All()
	return all[slices.IndexFunc(all, func(p *host.Package) bool { return p.Path == path })]
}

func importing(packages ...*host.Package) graft.Config { return graft.Config{Imports: packages} }

func TestWithReplacesAndAdds(t *testing.T) {
	exits := 0
	fake := standard("os").With(map[string]any{
		"Hostname":      func() (string, error) { return "fake", nil },
		"Exit":          func(code int) { exits += code }, // used as given, though Exit has a stand-in
		"PathSeparator": '|',
		"Tenant":        "acme",
	})
	r := newRig(t, importing(fake))
	err := r.run(`func Run() {
		name, _ := os.Hostname()
		os.Exit(3)
		var b byte = os.PathSeparator
		probe.Note(name + string(b) + os.Tenant)
	}`)
	if err != nil || exits != 3 {
		t.Fatalf("Do returned %v, and the host's Exit got %d", err, exits)
	}
	r.expect("fake|acme")

	// The original is as it was.
	r = newRig(t, graft.Config{})
	if err := r.run(`func Run() { name, _ := os.Hostname(); probe.Note(name) }`); err != nil {
		t.Fatal(err)
	}
	name, _ := os.Hostname()
	r.expect(name)
}

func TestWithoutHidesNames(t *testing.T) {
	r := newRig(t, importing(
		standard("os").Without("Remove").Without("Args", "File", "O_RDWR"),
		standard("errors").Without("AsType"),
		standard("reflect").Without("TypeOf", "Type"),
	))
	for _, name := range []string{"os.Remove", "os.Args", "os.File", "os.O_RDWR", "errors.AsType", "reflect.TypeOf"} {
		_, err := r.Load(t.Context(), plugin("var _ = "+name), "plug")
		if err == nil {
			t.Fatalf("%s is still there", name)
		}
		mustContain(t, err.Error(), "undefined: "+name)
		if _, err := r.Eval(t.Context(), name); err == nil {
			t.Errorf("Eval finds %s", name)
		}
	}
	if _, err := r.Load(t.Context(), plugin(`import . "os"; var _ = Remove`), "plug"); err == nil {
		t.Error("a dot import finds Remove")
	}
	// What remains still works, also generic source that needs a withheld name.
	if err := r.run(`func Run() { probe.Note(reflect.TypeFor[int]().String() + os.Stdin.Name()) }`); err != nil {
		t.Fatal(err)
	}
	r.expect("int" + os.Stdin.Name())
}

func TestWithAfterWithoutMayChangeTheType(t *testing.T) {
	r := newRig(t, importing(standard("os").Without("Getpid").With(map[string]any{"Getpid": func() string { return "none" }})))
	if err := r.run(`func Run() { probe.Note(os.Getpid()) }`); err != nil {
		t.Fatal(err)
	}
	r.expect("none")
}

func TestMistakesInWithAndWithout(t *testing.T) {
	osPackage := standard("os")
	with := func(name string, value any) *host.Package { return osPackage.With(map[string]any{name: value}) }
	for want, p := range map[string]*host.Package{
		`With "Hostname": have func() string, want func() (string, error)`:     with("Hostname", func() string { return "" }),
		`With "Hostnam": the package exports no such name, but has Hostname`:   with("Hostnam", os.Hostname),
		`With "HostName": the package exports no such name, but has Hostname`:  with("HostName", os.Hostname),
		`With "hostname": name does not start with an upper-case letter`:       with("hostname", os.Hostname),
		`With "Getpid": value is nil`:                                          with("Getpid", nil),
		`want a pointer to a variable of type *os.File`:                        with("Stdout", os.Stdout),
		`With "File": have the type int, want the type os.File`:                with("File", reflect.TypeFor[int]()),
		`With "Sort": a generic declaration cannot be replaced`:                standard("slices").With(map[string]any{"Sort": func([]int) {}}),
		`host package "os": Without "Remov": the package exports no such name`: osPackage.Without("Remov").Without("Remove"),
		`Without "File.Close": a method or a field cannot be removed`:          osPackage.Without("File.Close"),
		`host package is nil`: (*host.Package)(nil).Without("X").With(nil),
	} {
		_, err := graft.New(importing(p))
		if err == nil {
			err = errors.New("no error")
		}
		mustContain(t, err.Error(), want)
	}
	if _, err := graft.New(importing(osPackage.Without("Remove"), osPackage.Without("Rename"))); err == nil {
		t.Error("two copies of one package are accepted")
	}
}
