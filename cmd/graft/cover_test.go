package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const covered = `
-- go.mod --
module m
go 1.26
-- a/a.go --
package a

import "m/b"

var Order string
var first, second = note("1"), 2
var third = func() int { Order += "3"; return 3 }()

func note(s string) int { Order += s; return 1 }
func _() { println() }
func Empty() {}

func Forms(n int, c chan int) (sum int) {
	defer func() { recover() }()
	const (
		one = 1

		two = 2
	)

	// A comment.
	if n < 0 {
		return -1
	} else if n == one { sum++ } else /* else */ {
	}
	if func() bool { return n > two }() {
	} else {
		sum--
	}
again:
	sum++
	if sum < 3 {
		goto again
	}
outer:
	for i := range n {
		switch {
		case i == 1:
			continue outer
		case i == 2:
			fallthrough
		default:
		}
		switch any(i).(type) {
		}
	}
	select {
	case <-c:
	default:
		{
			sum += b.Max(n, 2)
		}
	}
	if n == 4 {
		panic("four")
	}
	return sum
}

//line parser.y:10
func Generated(n int) int { if n > 0 { n++ }; return n }
-- a/a_test.go --
package a

import ("fmt"; "os"; "os/exec"; "testing")

func TestForms(t *testing.T) {
	for n := range 5 {
		Forms(n, nil)
	}
	fmt.Println(Order, testing.CoverMode(), testing.Coverage() > 0, Generated(1))
}

func TestExit(t *testing.T) {
	if os.Getenv("CHILD") != "" {
		os.Exit(-Forms(-1, nil))
	}
	cmd := exec.Command(os.Args[0], "-test.run=Exit")
	cmd.Env = append(os.Environ(), "CHILD=1")
	cmd.Run()
}
-- b/b.go --
package b

func Max[T int | string](x, y T) T {
	if x > y {
		return x
	}
	return y
}
-- c/c.go --
package main

func main() { println() }
-- c/c_test.go --
package main_test
-- d/d.go --
package d

const NoCode = 1
-- d/d_test.go --
package d

import "testing"

func TestNothing(t *testing.T) {}
`

func TestCoverageIsThatOfGoTest(t *testing.T) {
	root := filepath.Join(t.TempDir(), "cache")
	dir := unpack(t, covered)
	times := regexp.MustCompile(`\d+\.\d+s|\(cached\)`)
	// The go command joins the profiles of packages in the order in which they end.
	takeProfile := func() string {
		name := filepath.Join(dir, "c.out")
		data, _ := os.ReadFile(name)
		os.Remove(name)
		return strings.Join(slices.Sorted(strings.Lines(string(data))), "")
	}
	for _, line := range []string{
		"test -vet=off -v -covermode=count -coverprofile=c.out ./...",
		"test -vet=off -coverpkg=./a,m/b,./none -coverprofile=c.out ./...",
		"test -vet=off -covermode=atomic -coverprofile=c.out ./a",
	} {
		args := strings.Fields(line)
		if _, err := exec.LookPath("go"); err != nil {
			t.Skip(err)
		}
		want := execute(t, dir, "go", args...)
		want.stdout = times.ReplaceAllString(want.stdout, "")
		wantProfile := takeProfile()
		for _, cached := range []bool{false, true} {
			got := runWithCache(t, root, dir, args...)
			if strings.Contains(got.stdout, "m/a\t(cached)") != cached {
				t.Errorf("%s: %+v; want cached: %t", line, got, cached)
			}
			got.stdout = times.ReplaceAllString(got.stdout, "")
			if got != want || got.status != 0 {
				t.Errorf("%s:\ngot  %+v\nwant %+v", line, got, want)
			}
			if profile := takeProfile(); profile != wantProfile || profile == "" {
				t.Errorf("%s: the profile is\n%s\nwant\n%s", line, profile, wantProfile)
			}
		}
	}
	if got := runWithCache(t, root, dir, "test", "-v", "./a"); !strings.Contains(got.stdout, "13  false 2\n") {
		t.Errorf("without coverage: %+v", got)
	}
}

func TestCoverageMovesNoPosition(t *testing.T) {
	dir := unpack(t, `
-- go.mod --
module m
-- bad/bad.go --
package bad
func F(n int) { if n > 0 { n++ } else if n < 0 { missing() }; other() }
-- bad/bad_test.go --
package bad
`)
	want := execute(t, dir, self(t), "test", "./bad")
	if got := execute(t, dir, self(t), "test", "-cover", "./bad"); got != want || !strings.Contains(got.stderr, "bad.go:2:50") {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
