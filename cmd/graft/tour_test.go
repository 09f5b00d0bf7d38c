package main

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// Programs that the test binary runs as the command must not find this flag.
var updateTour = func() *bool {
	if os.Getenv(asCommand) != "" {
		return nil
	}
	return flag.Bool("update-tour", false, "rewrite the output in docs/object-model.md")
}()

// TestTour runs each console block of the tour. Its program is the Go block
// before it or, for graft explain, the source that the output shows.
func TestTour(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the tour shows amd64's registers")
	}
	const docs = "../../docs"
	page := filepath.Join(docs, "object-model.md")
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	blocks := strings.Split(strings.ReplaceAll(string(text), "\r\n", "\n"), "```")
	program, ran := "", 0
	for i := 1; i < len(blocks); i += 2 {
		language, body, _ := strings.Cut(blocks[i], "\n")
		if language == "go" {
			program = body
			continue
		}
		line, shown, _ := strings.Cut(body, "\n")
		command, picture, _ := strings.Cut(strings.TrimPrefix(line, "$ graft "), " > ")
		if strings.HasPrefix(command, "explain") {
			program = listedSource(shown)
		}
		r := execute(t, unpack(t, "-- main.go --\n"+program), self(t), strings.Fields(command)...)
		if ran++; r.status != 0 || r.stderr != "" {
			t.Errorf("%s failed on\n%s\n%s", line, program, r.stderr)
			continue
		}
		if picture != "" {
			old, _ := os.ReadFile(filepath.Join(docs, picture))
			shown = string(old)
		}
		switch {
		case steady(r.stdout) == steady(shown):
		case !*updateTour:
			t.Errorf("%s prints\n%s\nbut the tour has\n%s\nRun go test -run Tour -update-tour if that is right.", line, r.stdout, shown)
		case picture != "":
			err = os.WriteFile(filepath.Join(docs, picture), []byte(r.stdout), 0o666)
		default:
			blocks[i] = language + "\n" + line + "\n" + r.stdout
			err = os.WriteFile(page, []byte(strings.Join(blocks, "```")), 0o666)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if ran < 10 {
		t.Errorf("found only %d programs in the tour", ran)
	}
}

// listedSource returns the numbered lines of an explanation.
func listedSource(listing string) (source string) {
	for _, m := range regexp.MustCompile(`(?m)^ *\d+ │ ?(.*)$`).FindAllStringSubmatch(listing, -1) {
		source += m[1] + "\n"
	}
	return source
}

// steady removes from output what differs between runs.
func steady(output string) string {
	for _, pattern := range []string{
		`0x[0-9a-f]+`,    // addresses and hashes
		`.*taken by.*\n`, // the itab table depends on all that the command links
		`(│ size +\d{3,}|│ count .*│|│ \[\d+\]|mod \d+)`,
		`<[^>]*>`, // a picture's coordinates
		`[─\s]+`,  // the widths of boxes
	} {
		output = regexp.MustCompile(pattern).ReplaceAllString(output, " ")
	}
	return output
}
