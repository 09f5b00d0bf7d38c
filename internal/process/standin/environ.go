package standin

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/graftgo/graft/internal/process/guard"
)

func init() { OnLoad(registerEnviron) }

func registerEnviron() {
	Register(guard.Funcs{
		"os.Getenv":    Environs.Bind(func(e *Environ) any { return e.Get }),
		"os.LookupEnv": Environs.Bind(func(e *Environ) any { return e.lookup }),
		"os.Setenv":    Environs.Bind(func(e *Environ) any { return e.osSet }),
		"os.Unsetenv":  Environs.Bind(func(e *Environ) any { return e.unset }),
		"os.Clearenv":  Environs.Bind(func(e *Environ) any { return e.clear }),
		"os.Environ":   Environs.Bind(func(e *Environ) any { return e.List }),
		"os.ExpandEnv": Environs.Bind(func(e *Environ) any { return e.expand }),

		"syscall.Getenv":   Environs.Bind(func(e *Environ) any { return e.lookup }),
		"syscall.Setenv":   Environs.Bind(func(e *Environ) any { return e.set }),
		"syscall.Unsetenv": Environs.Bind(func(e *Environ) any { return e.unset }),
		"syscall.Clearenv": Environs.Bind(func(e *Environ) any { return e.clear }),
		"syscall.Environ":  Environs.Bind(func(e *Environ) any { return e.List }),

		"os.TempDir":       Environs.Bind(func(e *Environ) any { return e.tempDir }),
		"os.UserHomeDir":   Environs.Bind(func(e *Environ) any { return e.homeDir }),
		"os.UserCacheDir":  Environs.Bind(func(e *Environ) any { return e.cacheDir }),
		"os.UserConfigDir": Environs.Bind(func(e *Environ) any { return e.configDir }),
		"os.StartProcess":  Environs.Bind(func(e *Environ) any { return e.startProcess }),

		"os.MkdirTemp":      Environs.Bind(func(e *Environ) any { return e.mkdirTemp }),
		"io/ioutil.TempDir": Environs.Bind(func(e *Environ) any { return e.mkdirTemp }),
	})
}

// An Environ is an instance's environment.
type Environ struct {
	mu   sync.RWMutex
	vars []string // each is "name=value", and no two have the same name
}

// Environs has the environment of each instance.
var Environs = guard.NewLocal(func(in *guard.Instance) *Environ {
	if in.Environ() == nil {
		return &Environ{vars: os.Environ()}
	}
	e := new(Environ)
	for _, entry := range in.Environ() {
		// As for exec.Cmd, the last of several counts.
		e.put(nameOf(entry), entry)
	}
	return e
})

// nameOf returns the part of an entry before its "=". On Windows a name may start with one.
func nameOf(entry string) string {
	if entry == "" {
		return ""
	}
	rest, _, _ := strings.Cut(entry[1:], "=")
	return entry[:1+len(rest)]
}

// index returns the place of a variable, or -1. The caller holds the lock.
func (e *Environ) index(name string) int {
	return slices.IndexFunc(e.vars, func(entry string) bool {
		if name == "" || len(entry) <= len(name) || entry[len(name)] != '=' {
			return false
		}
		found := nameOf(entry)
		return found == name || runtime.GOOS == "windows" && strings.EqualFold(found, name)
	})
}

func (e *Environ) lookup(name string) (string, bool) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	i := e.index(name)
	if i < 0 {
		return "", false
	}
	return e.vars[i][len(name)+1:], true
}

// Get is os.Getenv.
func (e *Environ) Get(name string) string {
	value, _ := e.lookup(name)
	return value
}

// List is os.Environ. The result is not nil.
func (e *Environ) List() []string {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return append([]string{}, e.vars...)
}

func (e *Environ) put(name, entry string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if i := e.index(name); i >= 0 {
		e.vars[i] = entry
	} else {
		e.vars = append(e.vars, entry)
	}
}

func (e *Environ) set(name, value string) error {
	if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
		return syscall.EINVAL
	}
	e.put(name, name+"="+value)
	return nil
}

func (e *Environ) osSet(name, value string) error {
	return os.NewSyscallError("setenv", e.set(name, value))
}

func (e *Environ) unset(name string) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if i := e.index(name); i >= 0 {
		e.vars = slices.Delete(e.vars, i, i+1)
	}
	return nil
}

func (e *Environ) clear() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.vars = nil
}

func (e *Environ) expand(s string) string { return os.Expand(s, e.Get) }

func (e *Environ) startProcess(name string, argv []string, attr *os.ProcAttr) (*os.Process, error) {
	if attr.Env == nil {
		own := *attr
		own.Env = e.List()
		attr = &own
	}
	return os.StartProcess(name, argv, attr)
}

// The functions for directories follow the documentation of those in package os.

func (e *Environ) tempDir() string {
	if runtime.GOOS == "windows" {
		return filepath.Clean(cmp.Or(e.Get("TMP"), e.Get("TEMP"), e.Get("USERPROFILE"), os.TempDir()))
	}
	return cmp.Or(e.Get("TMPDIR"), "/tmp")
}

func (e *Environ) mkdirTemp(dir, pattern string) (string, error) {
	return os.MkdirTemp(cmp.Or(dir, e.tempDir()), pattern)
}

func (e *Environ) homeDir() (string, error) {
	if runtime.GOOS == "windows" {
		return e.required("USERPROFILE", "%userprofile%")
	}
	return e.required("HOME", "$HOME")
}

func (e *Environ) cacheDir() (string, error) {
	return e.userDir("LocalAppData", "Library/Caches", "XDG_CACHE_HOME", ".cache")
}

func (e *Environ) configDir() (string, error) {
	return e.userDir("AppData", "Library/Application Support", "XDG_CONFIG_HOME", ".config")
}

// userDir returns a directory that is named by a variable on Windows, and lies in the home
// directory on macOS. Elsewhere the first way is tried, and then the second.
func (e *Environ) userDir(windowsVar, darwinDir, unixVar, unixDir string) (string, error) {
	if runtime.GOOS == "windows" {
		return e.required(windowsVar, "%"+windowsVar+"%")
	}
	home, err := e.homeDir()
	switch dir := e.Get(unixVar); {
	case runtime.GOOS == "darwin" && err != nil:
		return "", err
	case runtime.GOOS == "darwin":
		return home + "/" + darwinDir, nil
	case filepath.IsAbs(dir):
		return dir, nil
	case dir != "":
		return "", errors.New("path in $" + unixVar + " is relative")
	case err != nil:
		return "", errors.New("neither $" + unixVar + " nor $HOME are defined")
	}
	return home + "/" + unixDir, nil
}

// required returns a variable, or an error that shows its name in the system's notation.
func (e *Environ) required(name, shown string) (string, error) {
	value := e.Get(name)
	if value == "" {
		return "", errors.New(shown + " is not defined")
	}
	return value, nil
}
