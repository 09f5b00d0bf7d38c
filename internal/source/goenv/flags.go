package goenv

import (
	"flag"
	"fmt"
	"os"
	"strings"
)

// A Flag is one setting from GOFLAGS or from a command line.
type Flag struct {
	Name     string
	Value    string // "true" if it has none
	HasValue bool
}

// ParseFlag takes "-name", "--name" or "-name=value" apart. It reports false for
// any other word.
func ParseFlag(word string) (Flag, bool) {
	text, dashed := strings.CutPrefix(word, "-")
	name, value, hasValue := strings.Cut(strings.TrimPrefix(text, "-"), "=")
	if !dashed || name == "" || name[0] == '-' {
		return Flag{}, false
	}
	if !hasValue {
		value = "true"
	}
	return Flag{name, value, hasValue}, true
}

// Flags returns the flags in GOFLAGS. That serves all of the go command's verbs,
// so a verb passes over those that it does not know.
func (e Env) Flags() ([]Flag, error) {
	words, err := splitQuoted(e.GOFLAGS)
	if err != nil {
		return nil, fmt.Errorf("parsing GOFLAGS: %w", err)
	}
	var flags []Flag
	for _, word := range words {
		f, ok := ParseFlag(word)
		if !ok {
			return nil, fmt.Errorf("parsing GOFLAGS: non-flag %q", word)
		}
		flags = append(flags, f)
	}
	return flags, nil
}

// splitQuoted splits text at white space. A word that starts with a single or a
// double quote runs to the next one of the same kind. There are no escapes.
func splitQuoted(text string) ([]string, error) {
	const space = " \t\r\n"
	var words []string
	for {
		text = strings.TrimLeft(text, space)
		if text == "" {
			return words, nil
		}
		quote := text[:1]
		if quote == `"` || quote == `'` {
			word, rest, closed := strings.Cut(text[1:], quote)
			if !closed {
				return nil, fmt.Errorf("unterminated %s string", quote)
			}
			words = append(words, word)
			text = rest
			continue
		}
		end := strings.IndexAny(text+" ", space)
		words = append(words, text[:end])
		text = text[end:]
	}
}

// DeclareBuildFlags adds the go command's build flags to set, except those whose
// names it has already. Parsing appends each to given, for [Env.Build]. Only -C
// acts at once: it changes the working directory.
func DeclareBuildFlags(set *flag.FlagSet, given *[]Flag) {
	set.Func("C", "change to `dir` first", os.Chdir)
	for _, spec := range buildFlags {
		record := func(value string) error {
			*given = append(*given, Flag{spec.name, value, true})
			return nil
		}
		switch {
		case set.Lookup(spec.name) != nil: // the verb has a flag of its own by this name
		case spec.takesValue:
			set.Func(spec.name, spec.usage, record)
		default:
			set.BoolFunc(spec.name, spec.usage, record)
		}
	}
}

// PrintDefaults is set.PrintDefaults without the flags that have no usage text:
// those that are known only to be ignored or refused.
func PrintDefaults(set *flag.FlagSet) {
	shown := flag.NewFlagSet(set.Name(), flag.ContinueOnError)
	shown.SetOutput(set.Output())
	set.VisitAll(func(f *flag.Flag) {
		if f.Usage != "" {
			shown.Var(f.Value, f.Name, f.Usage)
			shown.Lookup(f.Name).DefValue = f.DefValue
		}
	})
	shown.PrintDefaults()
}
