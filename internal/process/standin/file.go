package standin

import (
	"cmp"
	"io/fs"
	"os"
	"time"

	"github.com/graftgo/graft/internal/process/guard"
)

func init() { OnLoad(registerFiles) }

func registerFiles() {
	Register(guard.Funcs{
		"os.Create":           opensFile(os.Create),
		"os.Open":             opensFile(os.Open),
		"os.OpenFile":         opensFile(os.OpenFile),
		"os.OpenInRoot":       opensFile(os.OpenInRoot),
		"os.Pipe":             opensFile(os.Pipe),
		"(*os.Root).Create":   opensFile((*os.Root).Create),
		"(*os.Root).Open":     opensFile((*os.Root).Open),
		"(*os.Root).OpenFile": opensFile((*os.Root).OpenFile),
		"os.CreateTemp":       guard.Bound(bindCreateTemp),
		"io/ioutil.TempFile":  guard.Bound(bindCreateTemp),

		"os.OpenRoot":         Opener(roots, os.OpenRoot),
		"(*os.Root).OpenRoot": Opener(roots, (*os.Root).OpenRoot),

		"(*os.File).Close": guard.Bound(bindCloseFile).Diverted(func(f *os.File) error { return closeFile(guard.Caller(), f) }),

		"os.Chdir":         guard.Fixed(chdir),
		"(*os.File).Chdir": guard.Fixed(chdirToFile).Diverted(chdirToFile),
	})
}

// Files are the files and pipes that an instance has opened.
var Files = &guard.Resource[*os.File]{
	Interrupt: func(f *os.File) { f.SetReadDeadline(time.Now()) },
	Close:     func(f *os.File) { f.Close() },
}

var roots = &guard.Resource[*os.Root]{Close: func(r *os.Root) { r.Close() }}

func opensFile(open any) guard.StandIn { return Opener(Files, open) }

func bindCreateTemp(in *guard.Instance) any {
	env := Environs.Of(in)
	return func(dir, pattern string) (*os.File, error) {
		f, err := os.CreateTemp(cmp.Or(dir, env.tempDir()), pattern)
		Files.Own(in, f)
		return f, err
	}
}

func bindCloseFile(in *guard.Instance) any {
	return func(f *os.File) error { return closeFile(in, f) }
}

// closeFile leaves a standard stream of the host open. Programs often close theirs.
func closeFile(in *guard.Instance, f *os.File) error {
	if f != nil && in.IsHostStream(f) {
		return nil
	}
	return f.Close()
}

func chdir(dir string) error {
	return &fs.PathError{Op: "chdir", Path: dir, Err: Refusal("the working directory")}
}

func chdirToFile(f *os.File) error {
	if f == nil {
		return fs.ErrInvalid
	}
	return chdir(f.Name())
}
