package goenv

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/source/srcfs"
)

// A Build is what the go command's build flags ask for. Its file names are absolute.
type Build struct {
	Mod        string
	ModFile    string
	ModCacheRW bool
	Overlay    map[string]string // see srcfs.OS
	Race       bool
	Tags       []string
	Linker     Linker
}

// A Linker is the value of -ldflags.
type Linker struct {
	Flags   string            // as written
	Strings map[string]string // what -X sets, by "importpath.name"
}

// A buildFlag is a flag that "go run" and "go test" share.
type buildFlag struct {
	name       string
	takesValue bool
	usage      string // empty for a flag that is ignored or refused
	apply      func(b *Build, value string) error
}

// buildFlags has every one of them but -C, since a command line cannot be read
// without knowing which take a value.
var buildFlags = []buildFlag{
	{"ldflags", true, "linker `flags`; -X importpath.name=value sets a string variable", (*Build).setLinker},
	{"mod", true, "where modules come from: `mode` is readonly, vendor or mod", (*Build).setMod},
	{"modcacherw", false, "leave downloaded modules writable", (*Build).setModCacheRW},
	{"modfile", true, "read `file` in place of go.mod", (*Build).setModFile},
	{"overlay", true, "replace source files as the JSON in `file` says", (*Build).setOverlay},
	{"tags", true, "comma-separated `list` of build tags", (*Build).setTags},
	{"race", false, "detect data races, in a build of graft that can", (*Build).setRace}, // adds to the tags

	// These concern how a binary is made, stored or logged, not what it does.
	{"a", false, "", ignore},
	{"buildvcs", false, "", ignore},
	{"debug-actiongraph", true, "", ignore},
	{"debug-runtime-trace", true, "", ignore},
	{"debug-trace", true, "", ignore},
	{"gccgoflags", true, "", ignore},
	{"installsuffix", true, "", ignore},
	{"json", false, "", ignore},
	{"p", true, "", ignore},
	{"pgo", true, "", ignore},
	{"pkgdir", true, "", ignore},
	{"trimpath", false, "", ignore},
	{"v", false, "", ignore},
	{"work", false, "", ignore},
	{"x", false, "", ignore},

	// To ignore these would be to run another program than was asked for, or to
	// claim a check that was not made.
	{"asan", false, "", onlyFalse},
	{"asmflags", true, "", only("")},
	{"buildmode", true, "", only("default", "exe", "pie")},
	{"compiler", true, "", only("gc")},
	{"cover", false, "", onlyFalse},
	{"covermode", true, "", only("")},
	{"coverpkg", true, "", only("")},
	{"exec", true, "", only("")},
	{"gcflags", true, "", only("")},
	{"linkshared", false, "", onlyFalse},
	{"msan", false, "", onlyFalse},
	{"n", false, "", onlyFalse},
	{"toolexec", true, "", only("")},
}

// Build reads the build flags in GOFLAGS and then those given on the command
// line. The last value of each counts.
func (e Env) Build(given []Flag) (Build, error) {
	defaults, err := e.Flags()
	if err != nil {
		return Build{}, err
	}
	last := make(map[string]Flag)
	for _, f := range slices.Concat(defaults, given) {
		last[f.Name] = f
	}
	if _, ok := last["C"]; ok {
		return Build{}, errors.New("-C is for the command line, not for GOFLAGS")
	}

	var b Build
	for _, spec := range buildFlags {
		f, ok := last[spec.name]
		if !ok {
			continue
		}
		who := "-" + f.Name
		if !slices.Contains(given, f) {
			who += " (from GOFLAGS)"
		}
		if spec.takesValue && !f.HasValue {
			return Build{}, fmt.Errorf("flag needs an argument: %s", who)
		}
		err := spec.apply(&b, f.Value)
		if err == errors.ErrUnsupported {
			return Build{}, fmt.Errorf("%s is not supported", who)
		}
		if err != nil {
			return Build{}, fmt.Errorf("%s: %w", who, err)
		}
	}
	return b, nil
}

func ignore(*Build, string) error { return nil }

// only accepts the values of a flag that ask for what Graft does anyway.
func only(harmless ...string) func(*Build, string) error {
	return func(_ *Build, value string) error {
		if !slices.Contains(harmless, value) {
			return errors.ErrUnsupported
		}
		return nil
	}
}

// onlyFalse is [only] for a boolean flag.
func onlyFalse(_ *Build, value string) error {
	on, err := strconv.ParseBool(value)
	if on {
		return errors.ErrUnsupported
	}
	return err
}

func (b *Build) setMod(mode string) error {
	b.Mod = mode
	return nil
}

func (b *Build) setModCacheRW(value string) (err error) {
	b.ModCacheRW, err = strconv.ParseBool(value)
	return err
}

func (b *Build) setModFile(name string) (err error) {
	if name == "" {
		return nil
	}
	if !strings.HasSuffix(name, ".mod") {
		return fmt.Errorf("file %s does not have .mod extension", name)
	}
	b.ModFile, err = filepath.Abs(name)
	return err
}

// setTags takes commas, and the spaces and quotes that came before Go 1.13.
func (b *Build) setTags(list string) error {
	b.Tags = strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(`, '"`, r) })
	return nil
}

// setRace sets only a tag, since a command that has the race detector compiles all code for it.
func (b *Build) setRace(value string) (err error) {
	b.Race, err = strconv.ParseBool(value)
	if !b.Race {
		return err
	}
	if !abi.Race {
		return errors.New("this build of graft has no race detector; to get one that has, run this in Graft's source:\n\tgo install -race ./cmd/graft")
	}
	b.Tags = append(b.Tags, "race")
	return nil
}

// setOverlay reads a file such as {"Replace": {"a.go": "/tmp/a.go"}}.
func (b *Build) setOverlay(name string) error {
	if name == "" {
		return nil
	}
	data, err := srcfs.Tree{}.ReadText(name)
	if err != nil {
		return err
	}
	var file struct{ Replace map[string]string }
	if err := json.Unmarshal(data, &file); err != nil {
		return fmt.Errorf("parsing %s: %w", name, err)
	}
	wd, err := os.Getwd()
	if err != nil {
		return err
	}
	b.Overlay = make(map[string]string)
	for from, to := range file.Replace {
		from = srcfs.Join(wd, from)
		if _, ok := b.Overlay[from]; ok {
			return fmt.Errorf("%s replaces %s twice", name, from)
		}
		if to != "" {
			to = srcfs.Join(wd, to)
		}
		b.Overlay[from] = to
	}
	return nil
}

// setLinker honours -X, and accepts the flags that only shape the binary's file.
func (b *Build) setLinker(text string) error {
	b.Linker = Linker{Flags: text, Strings: make(map[string]string)}
	words, err := splitQuoted(strings.TrimPrefix(text, "all="))
	if err != nil {
		return err
	}
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		f, _ := ParseFlag(word)
		switch f.Name {
		case "s", "w", "compressdwarf":
			continue
		case "X", "buildid", "checklinkname", "extld", "extldflags", "linkmode":
			// These take a value, which may be the next word. The last three are
			// for linking with C, of which there is none.
		default:
			return fmt.Errorf("%s is not supported", word)
		}
		if !f.HasValue {
			if len(words) == 0 {
				return fmt.Errorf("flag needs an argument: %s", word)
			}
			f.Value = words[0]
			words = words[1:]
		}
		if f.Name == "X" {
			symbol, value, ok := strings.Cut(f.Value, "=")
			if !ok || !strings.Contains(symbol, ".") {
				return errors.New("-X flag requires argument of the form importpath.name=value")
			}
			b.Linker.Strings[symbol] = value
		}
	}
	return nil
}
