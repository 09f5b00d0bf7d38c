package gotest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/graftgo/graft/internal/source/goenv"
)

func TestFlags(t *testing.T) {
	for line, want := range map[string]string{
		"a b":                          "[a b] [-test.short=true]",
		"-run X a -v --count=2":        "[a] [-test.count=2 -test.run=X -test.short=true -test.v=true]",
		"-test.short=false -tags x -a": "[] [-test.short=false]",
		"-json -v a":                   "[a] [-test.short=true -test.v=test2json]",
		"a -mine 1 -v":                 "[a] [-test.short=true -test.v=true -mine 1]",
		"-mine=1 a -v":                 "[] [-test.short=true -mine=1 a -v]",
		"a -args -v b":                 "[a] [-test.short=true -v b]",
		"a -- -v":                      "[a] [-test.short=true -- -v]",
		"-run":                         "flag needs an argument: -run",
		"-count x":                     `invalid value "x" for flag -count: parse error`,
		"-modcacherw ./... -x":         "[./...] [-test.short=true]",
		"-pgo off -work a b":           "[a b] [-test.short=true]",
		"-test.fuzz=X":                 "-fuzz is not supported",
		"-msan":                        "-msan is not supported",
	} {
		o := newOptions()
		var got string
		if err := o.parse(goenv.Env{GOFLAGS: "-short -buildvcs=auto -modcacherw"}, strings.Fields(line)); err != nil {
			got = err.Error()
		} else {
			got = fmt.Sprint(o.patterns, o.args[3:])
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func TestRefusedInGOFLAGS(t *testing.T) {
	for _, name := range []string{"-msan", "-o=x", "-fuzz=X"} {
		err := newOptions().parse(goenv.Env{GOFLAGS: name}, nil)
		if err == nil || !strings.Contains(err.Error(), "(from GOFLAGS) is not supported") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
