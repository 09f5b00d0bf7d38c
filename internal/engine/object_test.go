package engine_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/compiler/compile"
	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/object/codec"
	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/std"
)

// The test binary starts itself again to have another process. These variables name its job.
const (
	compileVariable = "GRAFT_TEST_COMPILE" // a source file, whose object it writes to standard output
	runVariable     = "GRAFT_TEST_RUN"     // an object file, which it runs
)

func TestMain(m *testing.M) {
	var err error
	switch source, object := os.Getenv(compileVariable), os.Getenv(runVariable); {
	case source != "":
		err = writeObject(source)
	case object != "":
		err = runObject(object)
	default:
		os.Exit(m.Run())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func newEngine() (*engine.Engine, error) {
	return engine.New(engine.Config{Imports: std.All(), Unsafe: true, ListUses: true})
}

func compileFile(e *engine.Engine, name string) (*engine.Program, error) {
	ctx := context.Background()
	target, err := load.FilesTarget([]string{name})
	if err != nil {
		return nil, err
	}
	return e.Build(ctx, func(cfg *load.Config) (*load.Graph, error) { return cfg.Read(ctx, target) })
}

func writeObject(source string) error {
	e, err := newEngine()
	if err != nil {
		return err
	}
	prog, err := compileFile(e, source)
	if err != nil {
		return err
	}
	_, err = os.Stdout.Write(codec.Encode(prog.Object))
	return err
}

func runObject(name string) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	obj, err := codec.Decode(data)
	if err != nil {
		return err
	}
	e, err := newEngine()
	if err != nil {
		return err
	}
	prog, err := e.Adopt(compile.Result{Object: obj})
	if err != nil {
		return err
	}
	pkg, err := prog.Link(guard.Config{})
	if err != nil {
		return err
	}
	if err := pkg.Init(context.Background()); err != nil {
		return err
	}
	main, err := pkg.Lookup("main")
	if err != nil {
		return err
	}
	return e.Do(context.Background(), main.Interface().(func()))
}

// programs returns the behaviour tests about types and the host, each of which has a .out file.
func programs(t *testing.T) []string {
	if _, err := newEngine(); err != nil {
		t.Skip(err)
	}
	var sources []string
	for _, name := range strings.Fields("model/assertions model/itab_table model/reflection_laws model/type_descriptor " +
		"cases/error_chains cases/generic_stdlib cases/json_hooks cases/optional_interfaces cases/recursive_types cases/switch_cases cases/template_data") {
		source, err := filepath.Abs("../../test/testdata/" + name + ".go")
		if err != nil {
			t.Fatal(err)
		}
		sources = append(sources, source)
	}
	return sources
}

func start(t *testing.T, binary, variable, value string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(binary)
	cmd.Env = append(os.Environ(), variable+"="+value)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s=%s: %v\n%s", variable, value, err, &stderr)
	}
	return out
}

// The engine here has compiled all the earlier programs, and the other process's is new.
func TestObjectsAreTheSameBytes(t *testing.T) {
	sources := programs(t)
	e, _ := newEngine()
	defer e.Close()
	for _, source := range sources {
		prog, err := compileFile(e, source)
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(codec.Encode(prog.Object), start(t, os.Args[0], compileVariable, source)) {
			t.Errorf("%s: two processes made different objects", source)
		}
	}
}

func TestObjectsRunInAnotherProcess(t *testing.T) {
	runAll := func(t *testing.T, binary string) {
		for _, source := range programs(t) {
			object := filepath.Join(t.TempDir(), "object")
			if err := os.WriteFile(object, start(t, os.Args[0], compileVariable, source), 0o666); err != nil {
				t.Fatal(err)
			}
			want, err := os.ReadFile(strings.TrimSuffix(source, ".go") + ".out")
			if err != nil {
				t.Fatal(err)
			}
			if got := start(t, binary, runVariable, object); !bytes.Equal(got, want) {
				t.Errorf("%s: got\n%s\nwant\n%s", source, got, want)
			}
		}
	}
	t.Run("same binary", func(t *testing.T) { runAll(t, os.Args[0]) })
	t.Run("PIE", func(t *testing.T) {
		if os.Getenv("GRAFT_ALL_BUILDS") == "" {
			t.Skip("set GRAFT_ALL_BUILDS=1 to run")
		}
		binary := filepath.Join(t.TempDir(), "pie.exe")
		if out, err := exec.Command("go", "test", "-c", "-vet=off", "-buildmode=pie", "-o", binary).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		runAll(t, binary)
	})
}

func TestObjectThatDoesNotFitIsRefused(t *testing.T) {
	source := filepath.Join(t.TempDir(), "p.go")
	if err := os.WriteFile(source, []byte(`package p; import "api"; func F() any { return api.F() }`), 0o666); err != nil {
		t.Fatal(err)
	}
	type local struct{ n int }
	api := func(symbols map[string]any) *engine.Engine {
		e, err := engine.New(engine.Config{Imports: []*host.Package{host.New("api", symbols)}})
		if err != nil {
			t.Skip(err)
		}
		t.Cleanup(e.Close)
		return e
	}
	compiled, err := compileFile(api(map[string]any{"F": func() local { return local{} }}), source)
	if err != nil {
		t.Fatal(err)
	}
	for want, symbols := range map[string]map[string]any{
		"the host has no function api.F": {},
		"the host's api.F is a closure":  {"F": func() local { return local{len(source)} }},
	} {
		prog, err := api(symbols).Adopt(compile.Result{Object: compiled.Object})
		if err == nil {
			_, err = prog.Link(guard.Config{})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	foreign := *compiled.Object
	foreign.Target.Features = "others"
	if _, err := api(nil).Adopt(compile.Result{Object: &foreign}); err == nil {
		t.Error("an object for another processor was accepted")
	}
}
