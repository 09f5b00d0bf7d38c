package console

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// Each file is a session, followed by the output of the program that :save makes of it, as gc builds that.
func TestSavedProgramsRun(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip(err)
	}
	names, _ := filepath.Glob("testdata/save/*.txt")
	if len(names) == 0 {
		t.Fatal("no sessions")
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			archive, err := txtar.ParseFile(name)
			if err != nil {
				t.Fatal(err)
			}
			want := make(map[string]string)
			for _, f := range archive.Files {
				want[f.Name] = strings.TrimSpace(string(f.Data))
			}
			c, s := newConsole(t)
			c.Read(strings.NewReader(string(archive.Comment)))
			t.Log(s.take())
			c.feed(":save saved.go")
			reply := s.take()
			if !strings.Contains(reply, want["note"]) || want["note"] == "" && strings.Contains(reply, "left out") {
				t.Errorf("the reply is %q, want the note %q", reply, want["note"])
			}
			program, _ := os.ReadFile("saved.go")
			t.Log(reply, string(program))
			t.Setenv("GOROOT", "")
			out, err := exec.Command("go", "run", "saved.go").CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			compareLines(t, strings.TrimSpace(string(out)), want["output"])
		})
	}
}

func TestEvalStopsAtTheFirstError(t *testing.T) {
	c, s := newConsole(t)
	err := c.Eval(t.Context(), "cell", "x := 1\n\ny := `\n:a`\n:type max(x,\n2)\n:vars\nz\n:type x")
	if err == nil || FormatError(err) != "cell:8:1: undefined: z" {
		t.Errorf("got the error %v", err)
	}
	compareLines(t, s.take(), "int\nx  int     1\ny  string  \"\\n:a\"\n")
}

func TestShownValuesAreNotKept(t *testing.T) {
	c, s := newConsole(t)
	c.Read(strings.NewReader(`var w weak.Pointer[[64]int]
func fresh() *[64]int { p := new([64]int); w = weak.Make(p); return p }
fresh()
0
`))
	s.take()
	c.feed("runtime.GC(); w.Value() == nil")
	compareLines(t, s.take(), "true (bool)\n")
}
