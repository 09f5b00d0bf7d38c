package goabi

import (
	"context"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/graftgo/graft/internal/object"
)

func mustCheck(t *testing.T) {
	t.Helper()
	if err := Check(); err != nil {
		t.Fatal(err)
	}
}

func TestCheck(t *testing.T) { mustCheck(t) }

// TestCheckNoticesLostOffers gives each cache in turn its own hash function back.
func TestCheckNoticesLostOffers(t *testing.T) {
	mustCheck(t)
	fresh := func() reflect.Type {
		recipe := object.Type{Origin: object.Program, Kind: reflect.Struct, Text: "p.T"}
		return makeType(nil, NewLayout(0, 1, 0, nil), NewHash(), recipe).Reflect()
	}
	for _, kind := range []reflect.Kind{reflect.Slice, reflect.Func, reflect.Struct} {
		trie := trieOf(typeCaches[kind].cache)
		replaced := trie.keyHash
		trie.keyHash = trieOf(typeCaches[kind].direct.Load()).keyHash
		err := checkOffers(fresh())
		trie.keyHash = replaced
		if err == nil {
			t.Errorf("no error although reflect cannot see an offer of kind %v", kind)
		}
	}
	if err := checkOffers(fresh()); err != nil {
		t.Error(err)
	}
}

func TestIsSelfContained(t *testing.T) {
	timed, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	for _, ctx := range []context.Context{context.Background(), context.TODO(), t.Context(), timed} {
		if !IsSelfContained(ctx) {
			t.Errorf("%T is not known", ctx)
		}
		if IsSelfContained(context.WithValue(ctx, t, 0)) {
			t.Errorf("a value on top of %T is taken for it", ctx)
		}
	}
}

func TestNoOtherPackageHasALinkname(t *testing.T) {
	root := os.DirFS("../../..")
	checked := 0
	check := func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "testdata" || name == "internal/process/goabi":
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		checked++
		text, err := fs.ReadFile(root, name)
		if err != nil || !strings.Contains(string(text), "\n//go:linkname ") {
			return err
		}
		// The line may be in a string.
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ParseComments)
		if err != nil {
			return err
		}
		for _, group := range file.Comments {
			for _, comment := range group.List {
				if strings.HasPrefix(comment.Text, "//go:linkname ") {
					t.Errorf("%s has %s", name, comment.Text)
				}
			}
		}
		return nil
	}
	for _, dir := range []string{"asm", "cmd", "host", "inspect", "internal", "std"} {
		if err := fs.WalkDir(root, dir, check); err != nil {
			t.Fatal(err)
		}
	}
	if checked == 0 {
		t.Error("found no files")
	}
}
