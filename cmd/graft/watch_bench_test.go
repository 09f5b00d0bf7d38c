//go:build unix

package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkWatchEsbuild measures the time from saving a file of esbuild, while that serves a build, until the
// program has the new code. Each save adds a line to a function, and a request then shows that it runs.
//
//	ESBUILD=DIR go test ./cmd/graft -run '^$' -bench WatchEsbuild -benchtime 20x
func BenchmarkWatchEsbuild(b *testing.B) {
	source := os.Getenv("ESBUILD")
	if source == "" {
		b.Skip("ESBUILD is not set to the directory of github.com/evanw/esbuild")
	}
	dir := b.TempDir()
	if err := os.CopyFS(dir, os.DirFS(source)); err != nil {
		b.Fatal(err)
	}
	input := filepath.Join(b.TempDir(), "in.js")
	if err := os.WriteFile(input, nil, 0o666); err != nil {
		b.Fatal(err)
	}
	w := startWatching(b, dir, "run", "-watch", "./cmd/esbuild", input, "--outdir=out", "--serve=127.0.0.1:0")
	skipTo := func(text string) (line string) {
		for !strings.Contains(line, text) {
			line = w.expect(w.stderr, "...")
		}
		return line
	}
	url := regexp.MustCompile(`http://\S+/`).FindString(skipTo("http://"))

	time.Sleep(time.Second)

	mark := 0
	for _, function := range []struct{ name, file, start string }{
		{"small", "js_lexer/js_lexer.go", "func NewLexer("},
		{"small in the largest file", "js_parser/js_parser.go", "func newParser("},
		{"large", "js_printer/js_printer.go", "func (p *printer) printExpr("},
		{"largest in the largest file", "js_parser/js_parser.go", "func (p *parser) visitExprInOut("},
	} {
		b.Run(function.name, func(b *testing.B) {
			name := filepath.Join(dir, "internal", function.file)
			var times []time.Duration
			for b.Loop() {
				mark++
				text, err := os.ReadFile(name)
				w.must(err)
				before, after, _ := strings.Cut(string(text), function.start)
				after = strings.Replace(after, "{\n", fmt.Sprintf("{\n\tprintln(\"mark %d.\")\n", mark), 1)

				start := time.Now()
				w.must(os.WriteFile(name, []byte(before+function.start+after), 0o666))
				if line := skipTo("graft: "); !strings.HasPrefix(line, "graft: patched") {
					b.Fatal(line)
				}
				times = append(times, time.Since(start))

				w.must(os.WriteFile(input, fmt.Appendf(nil, "f(%d)", mark), 0o666))
				go http.Get(url + "in.js")
				skipTo(fmt.Sprintf("mark %d.", mark))
				skipTo("GET /in.js")
				time.Sleep(500 * time.Millisecond) // until then, esbuild would serve the same build again
			}
			milliseconds := func(d time.Duration) float64 { return d.Seconds() * 1000 }
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(milliseconds(times[0]), "first-ms")
			slices.Sort(times)
			b.ReportMetric(milliseconds(times[len(times)/2]), "median-ms")
			b.ReportMetric(milliseconds(times[len(times)-1]), "worst-ms")
		})
	}
}
