package gotest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/version"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/graftgo/graft/internal/source/modules"
)

// A report presents what happens to one package, as text or as events.
//
// Under -test.v=test2json the testing package puts a marker before each line of
// its own, which tells those apart from what the tests print:
//
//	^V=== RUN   TestA          run, and then the line as output of TestA
//	hello                      output of TestA
//	^V--- PASS: TestA (0.01s)  the line as output, and then pass
type report struct {
	pkg    string
	out    *section
	json   bool
	start  time.Time
	action string // the outcome: "pass", "fail" or "skip"

	profile string // the package's lines for the coverage profile

	buildFailed bool
	partial     []byte // output short of a whole line
	test        string // the one that output belongs to
	result      *event // of that test, held back in case the trace of a panic follows
}

// marker is the ^V that starts a line of the testing package.
const marker = '\x16'

// An event is a line of "go test -json". See "go doc test2json".
type event struct {
	Time        time.Time `json:",omitzero"`
	ImportPath  string    `json:",omitempty"`
	Action      string
	Package     string   `json:",omitempty"`
	Test        string   `json:",omitempty"`
	Elapsed     *float64 `json:",omitempty"`
	Output      string   `json:",omitempty"`
	FailedBuild string   `json:",omitempty"`
	Key         string   `json:",omitempty"`
	Value       string   `json:",omitempty"`
	Path        string   `json:",omitempty"`
}

func (s *session) newReport(pkg string, out *section) *report {
	r := &report{pkg: pkg, out: out, json: s.json, start: time.Now()}
	if r.json {
		r.emit(event{Action: "start"})
	}
	return r
}

// emit writes an event. Those about a build have an ImportPath, and no time or package.
func (r *report) emit(e event) {
	if e.ImportPath == "" {
		e.Time = time.Now()
		e.Package = r.pkg
	}
	data, _ := json.Marshal(e) // an event has nothing that can fail
	r.out.write(r.out.stdout, append(data, '\n'))
}

// Write takes the output of the test binary.
func (r *report) Write(p []byte) (int, error) {
	if !r.json {
		r.out.write(r.out.stdout, p)
		return len(p), nil
	}
	for _, b := range p {
		// A marker starts a line even if a test has left one unfinished.
		if b == marker && !r.escaping() {
			r.endLine()
		}
		r.partial = append(r.partial, b)
		if b == '\n' {
			r.endLine()
		}
	}
	return len(p), nil
}

// From Go 1.27, the text of an error stands between ^O and ^N, and an escape
// precedes any such control character that a test logs.
const escape = "\x1b"

var hasEscapes = version.Compare(modules.Latest(), "go1.27") >= 0

// escaping reports whether the next byte is escaped. An escape can itself be escaped,
// so that takes an odd number of them.
func (r *report) escaping() bool {
	escapes := len(r.partial) - len(bytes.TrimRight(r.partial, escape))
	return hasEscapes && escapes%2 == 1
}

// unescape removes the marks around errors, and the escapes.
func unescape(line string) string {
	if !hasEscapes || !strings.ContainsAny(line, "\x0e\x0f"+escape) {
		return line
	}
	return regexp.MustCompile(`[\x0e\x0f]|\x1b([\x0e\x0f\x16\x1b])`).ReplaceAllString(line, "$1")
}

// endLine turns the partial line into events.
func (r *report) endLine() {
	line, marked := strings.CutPrefix(string(r.partial), string(marker))
	r.partial = r.partial[:0]
	line = unescape(line)
	if marked {
		r.markedLine(line)
	} else {
		r.output(line)
	}
}

func (r *report) output(text string) {
	if text != "" {
		r.emit(event{Action: "output", Test: r.test, Output: text})
	}
}

// endTest ends the run of output that belongs to one test.
func (r *report) endTest() {
	if r.result != nil {
		r.emit(*r.result)
	}
	r.test = ""
	r.result = nil
}

// markedLine handles a line of the testing package's own, such as
//
//	=== ATTR  TestA key value
//	--- PASS: TestA (0.01s)
//
// The line and its event come out in the order that test2json gives them.
func (r *report) markedLine(line string) {
	r.endTest()
	fence, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
	if fence != "===" && fence != "---" {
		r.output(line)
		return
	}
	verb, rest, _ := strings.Cut(rest, " ")
	r.test, rest, _ = strings.Cut(strings.TrimLeft(rest, " "), " ")
	e := event{Action: strings.ToLower(strings.TrimSuffix(verb, ":")), Test: r.test}
	switch e.Action {
	case "attr":
		e.Key, e.Value, _ = strings.Cut(rest, " ")
	case "artifacts":
		e.Path = rest
	}
	switch {
	case fence == "---":
		if seconds, err := strconv.ParseFloat(strings.Trim(rest, "(s)"), 64); err == nil {
			e.Elapsed = &seconds
		}
		r.output(line)
		r.result = &e
	case e.Action == "name": // says only whose output follows
	case e.Action == "pause":
		r.output(line)
		r.emit(e)
	default:
		r.emit(e)
		r.output(line)
	}
}

// notBuilt reports errors from the stage "setup" or "build".
func (r *report) notBuilt(stage, errors string) {
	text := "# " + r.pkg + "\n" + errors + "\n"
	r.buildFailed = true
	if r.json {
		for line := range strings.Lines(text) {
			r.emit(event{ImportPath: r.pkg, Action: "build-output", Output: line})
		}
		r.emit(event{ImportPath: r.pkg, Action: "build-fail"})
	} else {
		r.out.write(r.out.stderr, []byte(text))
	}
	r.summarize("fail", "FAIL\t%s [%s failed]", r.pkg, stage)
}

// summarize gives the outcome, and the package's last line.
func (r *report) summarize(action, format string, args ...any) {
	r.action = action
	r.endTest()
	fmt.Fprintf(r, format+"\n", args...)
}

// close ends the package's output.
func (r *report) close() {
	if r.json {
		seconds := time.Since(r.start).Round(time.Millisecond).Seconds()
		e := event{Action: r.action, Elapsed: &seconds}
		if r.buildFailed {
			e.FailedBuild = r.pkg
		}
		r.emit(e)
	}
	r.out.close()
}
