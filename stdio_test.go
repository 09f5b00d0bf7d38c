package graft_test

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/graftgo/graft"
)

func TestOutputGoesToTheEnginesWriters(t *testing.T) {
	// Plain builders, so that the race detector sees any write after Do.
	var stdout, stderr strings.Builder
	r := newRig(t, graft.Config{Stdout: &stdout, Stderr: &stderr})
	err := r.run(`func Run() {
	fmt.Print("a")
	os.Stdout.WriteString("b")
	fmt.Printf("%c", 'c')
	fmt.Fprint(os.Stdout, "d")
	fmt.Println()
	w := bufio.NewWriter(os.Stdout)
	w.WriteString("e")
	w.Flush()
	log.SetFlags(log.Lshortfile)
	log.Print("f")
	fmt.Fprintln(os.Stderr, "g")
	println("h", -1, uint8(2), 1.5, float32(0.1), 2i, true, []int(nil), (*int)(nil), error(nil))
	print("i", 1, "\n")
	log.New(os.Stderr, "j ", log.Lshortfile).Print("k")
	log.Fatal("l")
}`)
	asError[*graft.ExitError](t, err)
	if got, want := stdout.String(), "abcd\ne"; got != want {
		t.Errorf("standard output is %q, want %q", got, want)
	}
	want := "plug.go:11: f\ng\nh -1 2 1.5 0.1 (0+2i) true [0/0]0x0 0x0 (0x0,0x0)\ni1\nj plug.go:15: k\nplug.go:16: l\n"
	if got := stderr.String(); got != want {
		t.Errorf("standard error is %q, want %q", got, want)
	}
	if log.Flags() != log.LstdFlags {
		t.Error("the plugin changed the host's logger")
	}
}

func TestOneWriterKeepsTheOrderOfBothStreams(t *testing.T) {
	var out strings.Builder
	r := newRig(t, graft.Config{Stdout: &out, Stderr: &out})
	err := r.run(`func Run() {
	for range 500 {
		os.Stderr.WriteString("1")
		os.Stdout.WriteString("2")
		print(3)
		fmt.Print(4)
	}
}`)
	if err != nil || out.String() != strings.Repeat("1234", 500) {
		t.Errorf("Do returned %v after the output %q", err, out.String())
	}
}

func TestPluginMayReassignItsOwnStdout(t *testing.T) {
	var stdout, stderr strings.Builder
	real := os.Stdout
	r := newRig(t, graft.Config{Stdout: &stdout, Stderr: &stderr})
	for _, decls := range []string{`func Run() { os.Stdout = os.Stderr; fmt.Print("moved") }`, `func Run() { fmt.Print("stayed") }`} {
		if err := r.run(decls); err != nil {
			t.Fatal(err)
		}
	}
	if stdout.String() != "stayed" || stderr.String() != "moved" || os.Stdout != real {
		t.Errorf("standard output is %q and standard error %q", &stdout, &stderr)
	}
}

func TestStdinIsTheEngines(t *testing.T) {
	var out strings.Builder
	r := newRig(t, graft.Config{Stdin: strings.NewReader("12 30\nthe rest"), Stdout: &out})
	err := r.run(`func Run() {
	var a, b int
	fmt.Scanln(&a, &b)
	rest, err := io.ReadAll(os.Stdin)
	fmt.Println(a+b, string(rest), err)
}`)
	if want := "42 the rest <nil>\n"; err != nil || out.String() != want {
		t.Errorf("Do returned %v after the output %q, want %q", err, &out, want)
	}
}

func TestArgsAndFlagsAreTheEngines(t *testing.T) {
	var out strings.Builder
	r := newRig(t, graft.Config{Args: []string{"tool", "-size", "3", "file"}, Stdout: &out, Stderr: &out})
	for range 2 { // a reload defines the flag again
		out.Reset()
		err := r.run(`var size = flag.Int("size", 1, "how large")
func Run() {
	flag.Parse()
	fmt.Println(os.Args, *size, flag.Args(), flag.CommandLine.Name(), flag.Lookup("test.v") == nil)
	flag.Usage()
	os.Args[0] = "changed"
}`)
		want := regexp.MustCompile(`^\[tool -size 3 file\] 3 \[file\] tool true\nUsage of tool:\n  -size int\n\s+how large`)
		if err != nil || !want.MatchString(out.String()) {
			t.Errorf("Do returned %v after the output %q", err, &out)
		}
	}
	if flag.Lookup("size") != nil {
		t.Error("the plugin defined a flag of the host")
	}
}

func TestUnsetStreamsStartAsTheHosts(t *testing.T) {
	r := newRig(t, graft.Config{})
	pkg := r.load(`func Values() []any { return []any{os.Stdin, os.Stdout, os.Stderr, os.Args[0]} }
		func Assign() { os.Stdin, os.Stdout, os.Stderr, os.Args[0] = nil, nil, nil, "changed" }`)
	hosts := func() []any { return []any{os.Stdin, os.Stdout, os.Stderr, os.Args[0]} }
	before := hosts()
	if got := lookup[func() []any](t, pkg, "Values")(); !slices.Equal(got, before) {
		t.Errorf("the plugin has %v, and the host %v", got, before)
	}
	lookup[func()](t, pkg, "Assign")()
	if after := hosts(); !slices.Equal(after, before) {
		panic(fmt.Sprintf("the plugin has changed the host's to %v", after))
	}
}
