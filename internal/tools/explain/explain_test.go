package explain

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"html"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/std"
)

func explainFile(t *testing.T, name string, opts Options) (*Report, error) {
	e, err := engine.New(engine.Config{Imports: std.All(), Unsafe: true, Process: true})
	if err != nil {
		t.Skip(err)
	}
	compiler := e.NewCompiler()
	target, err := load.FilesTarget([]string{name})
	if err != nil {
		t.Fatal(err)
	}
	prog, err := compiler.LoadConfig().Load(context.Background(), target)
	if err != nil {
		t.Fatal(err)
	}
	report, err := Program(context.Background(), prog, compiler, opts)
	if err != nil {
		return nil, err
	}
	return report, CheckListings([]*Report{report}, opts)
}

func mustExplain(t *testing.T, name string, opts Options) *Report {
	report, err := explainFile(t, name, opts)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func written(t *testing.T, write func(io.Writer) error) string {
	var s strings.Builder
	if err := write(&s); err != nil {
		t.Fatal(err)
	}
	return s.String()
}

func TestNotes(t *testing.T) {
	file := mustExplain(t, "testdata/notes.go", Options{}).Files[0]
	got := make(map[int][]string)
	for _, n := range file.Notes {
		got[n.Line] = append(got[n.Line], string(n.Kind)+": "+n.Text+"\n"+strings.Join(n.Details, "\n"))
		if n.Kind == KindWarning && !strings.Contains(file.lines[n.Line-1], "// warning") {
			t.Errorf("line %d: unwanted warning", n.Line)
		}
	}
	for i, line := range file.lines {
		if strings.Contains(line, "// stack:") && len(got[i+1]) > 1 {
			t.Errorf("line %d: the notes disagree:\n%s", i+1, strings.Join(got[i+1], "\n"))
		}
		_, wants, ok := strings.Cut(line, " // ")
		if !ok {
			continue
		}
		for want := range strings.SplitSeq(wants, " | ") {
			kind, text, _ := strings.Cut(want, ": ")
			matches := func(note string) bool { return strings.HasPrefix(note, kind) && strings.Contains(note, text) }
			if !slices.ContainsFunc(got[i+1], matches) {
				t.Errorf("line %d: no note %q among\n%s", i+1, want, strings.Join(got[i+1], "\n"))
			}
		}
	}
}

func TestModelPrograms(t *testing.T) {
	headlines := map[string]string{
		"assertions":      "assertion: speaker to bell compares the itab word",
		"capture_list":    "closure: the method value",
		"escape":          "the func literal is stored in the package-level variable kept",
		"funcval_shared":  "one static funcval",
		"itab_table":      "assertion: any to valve looks up",
		"loopvar_new":     "loop: each iteration's closure has its own step",
		"loopvar_old":     "loop: the closures of all iterations share one weight",
		"pass_by_value":   "copies 40 bytes to registers and 64 to the stack",
		"real_frames":     "(ranks) to sort.Interface",
		"reflection_laws": "a (account) to any allocates 24 bytes",
		"type_descriptor": "p (*ticket) to any does not allocate",
		"typed_nil":       "warning: this may return a nil *quotaError",
	}
	for name, headline := range headlines {
		t.Run(name, func(t *testing.T) {
			report := mustExplain(t, filepath.Join("../../../test/testdata/model", name+".go"), Options{})
			if text := written(t, report.WriteText); !strings.Contains(text, headline) {
				t.Errorf("no %q in\n%s", headline, text)
			}
			var decoded Report
			if err := json.Unmarshal([]byte(written(t, report.WriteJSON)), &decoded); err != nil || len(decoded.Files[0].Notes) != len(report.Files[0].Notes) {
				t.Errorf("the JSON does not have the notes: %v", err)
			}
			checkPage(t, report)
		})
	}
}

// checkPage checks that a page has the source, every note and sound diagrams, and nothing else that acts.
func checkPage(t *testing.T, report *Report) {
	page, file := written(t, report.WriteHTML), report.Files[0]
	var lines []string
	for _, m := range regexp.MustCompile(`<code>(.*)</code>`).FindAllStringSubmatch(page, -1) {
		lines = append(lines, html.UnescapeString(regexp.MustCompile(`</?span[^>]*>`).ReplaceAllString(m[1], "")))
	}
	if !slices.Equal(lines, file.lines) {
		t.Errorf("the page has this source:\n%s", strings.Join(lines, "\n"))
	}
	if n := strings.Count(page, "<article"); n != len(file.Notes) {
		t.Errorf("the page has %d notes, not %d", n, len(file.Notes))
	}
	pictures := regexp.MustCompile(`(?s)<svg.*?</svg>`).FindAllString(page, -1)
	for _, svg := range pictures {
		if err := xml.Unmarshal([]byte(svg), new(struct{})); err != nil || strings.Contains(svg, "%!") {
			t.Errorf("%v in\n%s", err, svg)
		}
	}
	if len(pictures) == 0 || strings.Count(page, "<script") != 1 || strings.Contains(page, "<img") || strings.Contains(page, "<link") {
		t.Error("the page lacks diagrams, or has elements that it should not")
	}
}

func writeSource(t *testing.T, source string) string {
	name := filepath.Join(t.TempDir(), "main.go")
	if err := os.WriteFile(name, []byte(source), 0o666); err != nil {
		t.Fatal(err)
	}
	return name
}

func TestSourceStaysText(t *testing.T) {
	const source = "package main // </script><img src=x>\r\n" +
		"type T = struct{ a int `<img>` }; var keep any; func f(string, [2]int) {}\n" +
		"/* <script>\n*/ func main() {\n//line other.go:100\n" +
		"\tkeep = T{len(`<img src=x>\n&amp;`)}; f(\"<img src=x>\", [2]int{}) }"
	checkPage(t, mustExplain(t, writeSource(t, source), Options{Asm: "main", IR: "main"}))
}

func TestListings(t *testing.T) {
	name := writeSource(t, `package main
		var total = exit()
		func exit() int { panic("explain ran the program") }
		type T struct{}
		func (*T) Add(n int) { total += n }
		func main() { x := total; func() { x++ }(); total = x }`)
	report := mustExplain(t, name, Options{IR: "main.main", Asm: "(*T).Add", Kinds: []Kind{KindClosure}})
	text := written(t, report.WriteText)
	for _, want := range []string{"IR of main.main", "TEXT main.(*T).Add(SB)", "main.total(SB)", "main.go:5", "closure:"} {
		if !strings.Contains(text, want) || strings.Contains(text, "inline:") {
			t.Fatalf("want %q, and only notes on closures, in\n%s", want, text)
		}
	}
	for fn, want := range map[string]string{"add": "has: (*T).Add", "main.func1": "inlined wherever"} {
		if _, err := explainFile(t, name, Options{Asm: fn}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("listing %s: got %v, want %q", fn, err, want)
		}
	}
}
