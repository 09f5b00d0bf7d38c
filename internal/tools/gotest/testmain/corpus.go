package testmain

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A corpusEntry is one input of a fuzz test. The type has no name, so that it
// can be identical to the testing package's.
type corpusEntry = struct {
	Parent     string
	Path       string
	Data       []byte
	Values     []any
	Generation int
	IsSeed     bool
}

// ReadCorpus reads the seeds in a directory under testdata/fuzz.
func (d *deps) ReadCorpus(dir string, want []reflect.Type) ([]corpusEntry, error) {
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var corpus []corpusEntry
	for _, file := range files {
		if file.IsDir() {
			continue
		}
		name := filepath.Join(dir, file.Name())
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		values, err := parseSeed(string(data))
		if err == nil {
			err = d.CheckCorpus(values, want)
		}
		if err != nil {
			return nil, fmt.Errorf("%q: %w", name, err)
		}
		corpus = append(corpus, corpusEntry{Path: name, Values: values})
	}
	return corpus, nil
}

// CheckCorpus reports whether a seed suits the fuzz function's parameters.
func (*deps) CheckCorpus(values []any, want []reflect.Type) error {
	var have []reflect.Type
	for _, v := range values {
		have = append(have, reflect.TypeOf(v))
	}
	if len(have) != len(want) {
		return fmt.Errorf("wrong number of values in corpus entry: %d, want %d", len(have), len(want))
	}
	if !slices.Equal(have, want) {
		return fmt.Errorf("mismatched types in corpus entry: %v, want %v", have, want)
	}
	return nil
}

// parseSeed parses a file such as
//
//	go test fuzz v1
//	[]byte("\x00")
//	int(-1)
func parseSeed(text string) (values []any, err error) {
	header, rest, _ := strings.Cut(text, "\n")
	header = strings.TrimSpace(header)
	if header != "go test fuzz v1" {
		return nil, fmt.Errorf("unknown encoding version: %s", header)
	}
	for line := range strings.Lines(rest) {
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		v, err := parseValue(line)
		if err != nil {
			return nil, fmt.Errorf("malformed line %q: %w", line, err)
		}
		values = append(values, v)
	}
	return values, nil
}

// parseValue parses one line of a seed, which has the form of a conversion.
func parseValue(line string) (any, error) {
	kind, arg, _ := strings.Cut(line, "(")
	arg, ok := strings.CutSuffix(arg, ")")
	if !ok {
		return nil, errors.New("expected a conversion")
	}
	arg = strings.TrimSpace(arg)
	switch strings.TrimSpace(kind) {
	case "string":
		return strconv.Unquote(arg)
	case "[]byte":
		s, err := strconv.Unquote(arg)
		return []byte(s), err
	case "bool":
		return strconv.ParseBool(arg)
	case "int":
		return parseInt[int](arg)
	case "int8":
		return parseInt[int8](arg)
	case "int16":
		return parseInt[int16](arg)
	case "int32", "rune":
		return parseInt[int32](arg)
	case "int64":
		return parseInt[int64](arg)
	case "uint":
		return parseInt[uint](arg)
	case "uint8", "byte":
		return parseInt[uint8](arg)
	case "uint16":
		return parseInt[uint16](arg)
	case "uint32":
		return parseInt[uint32](arg)
	case "uint64":
		return parseInt[uint64](arg)
	case "float32":
		f, err := strconv.ParseFloat(arg, 32)
		return float32(f), err
	case "float64":
		return strconv.ParseFloat(arg, 64)
	case "math.Float32frombits":
		bits, err := parseInt[uint32](arg)
		return math.Float32frombits(bits), err
	case "math.Float64frombits":
		bits, err := parseInt[uint64](arg)
		return math.Float64frombits(bits), err
	}
	return nil, fmt.Errorf("unsupported type %s", kind)
}

// parseInt parses an integer or rune literal that must fit in T.
func parseInt[T int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64](lit string) (T, error) {
	if quoted, ok := strings.CutPrefix(lit, "'"); ok {
		r, _, tail, err := strconv.UnquoteChar(quoted, '\'')
		if err != nil || tail != "'" {
			return 0, strconv.ErrSyntax
		}
		lit = strconv.Itoa(int(r))
	}
	bits := reflect.TypeFor[T]().Bits()
	isSigned := ^T(0) < 0
	if isSigned {
		n, err := strconv.ParseInt(lit, 0, bits)
		return T(n), err
	}
	n, err := strconv.ParseUint(lit, 0, bits)
	return T(n), err
}
