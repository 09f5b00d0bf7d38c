package graft_test

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/graftgo/graft"
	"github.com/graftgo/graft/testdata/metered"
)

func TestMeteredFunctionsReturnWhatTheLibraryDoes(t *testing.T) {
	r := newRig(t, graft.Config{})
	pkg, err := r.Load(t.Context(), os.DirFS("testdata"), "metered")
	if err != nil {
		t.Fatal(err)
	}
	compare := func(name string, underGc func() []string) {
		var got []string
		if err := pkg.Do(t.Context(), func() { got = lookup[func() []string](t, pkg, name)() }); err != nil {
			t.Fatal(err)
		}
		if want := underGc(); !slices.Equal(got, want) {
			t.Errorf("%s reports\n%swant\n%s", name, strings.Join(got, ""), strings.Join(want, ""))
		}
	}
	compare("Texts", metered.Texts)
	compare("Maps", metered.Maps)

	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no shell")
	}
	compare("Children", metered.Children)
	// Under gc this ends the process.
	mustContain(t, fmt.Sprint(lookup[func() error](t, pkg, "NilBuffer")()), "*bytes.Buffer", "nil pointer")
}
