package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestSaveAfterGetOutsideAModule(t *testing.T) {
	t.Parallel()
	dir := unpack(t, "-- theirs/go.mod --\nmodule theirs\n-- theirs/below/notes --\n")
	home := t.TempDir()
	env := with(newRegistry(t).serve(t), "HOME="+home, "USERPROFILE="+home)
	const session = `:get example.com/b@v1.0.0
b.V
:save first.go
:get -u example.com/b
:save! first.go
:save theirs/a.go
:save theirs/below/b.go
:save ~/c.go
`
	expect(t, dir, env, session, "repl", `^graft: downloading example.com/b v1.0.0
graft: added example.com/b v1.0.0
"b1.0" \(string\)
wrote first.go
wrote go.mod and go.sum beside it.*
graft: downloading example.com/b v1.1.1
graft: upgraded example.com/b v1.0.0 => v1.1.1
example.com/b@v1.0.0 is in use, and stays until the session ends
wrote first.go
wrote go.mod and go.sum beside it.*
wrote theirs/a.go
.* none was written, as .*go.mod exists
wrote theirs/below/b.go
.* none was written, as the directory belongs to the module in .*theirs
wrote .*c.go
.* none was written, as it would claim everything under .*
$`)
	// A directory is run with its go.mod, and a file with its own lines.
	runStep(t, dir, env, "GOPROXY=off go run .", "b1.1.1")
	runStep(t, home, env, "graft run c.go", "b1.1.1")
	runStep(t, dir, env, "cat theirs/go.mod", "module theirs")
	if _, err := os.Stat(filepath.Join(home, "go.mod")); err == nil {
		t.Error("the home directory has become a module")
	}
}
