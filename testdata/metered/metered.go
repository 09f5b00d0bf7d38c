// Package metered uses the functions whose stand-ins only watch the memory or lock a map, and reports what they return.
package metered

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math"
	"math/big"
	"net/http"
	"os/exec"
	"reflect"
	"strings"
	"testing/iotest"
)

type report []string

func (r *report) add(what string, text []byte, err error) {
	*r = append(*r, fmt.Sprintln(what, len(text), text == nil, crc32.ChecksumIEEE(text), err))
}

// Texts reports on the functions that read or make text.
func Texts() []string {
	var r report
	long := strings.Repeat("ab", 1<<20)
	for _, text := range []string{"", "\n", "one\ntwo", long + "\n" + long} {
		source := func() *bufio.Reader {
			return bufio.NewReader(io.MultiReader(strings.NewReader(text), iotest.ErrReader(io.ErrClosedPipe)))
		}
		forBytes, forStrings := source(), source()
		for range 3 {
			line, err := forBytes.ReadBytes('\n')
			r.add("ReadBytes", line, err)
			s, err := forStrings.ReadString('\n')
			r.add("ReadString", []byte(s), err)
		}
		for _, old := range []string{"", "a", "none"} {
			r.add("ReplaceAll", []byte(strings.ReplaceAll(text, old, "xyz")), nil)
			r.add("Replace", bytes.Replace([]byte(text), []byte(old), nil, 2), nil)
		}
		r.add("Join", []byte(strings.Join(strings.Fields(text), ", ")), nil)
		r.add("Join", bytes.Join(bytes.Fields([]byte(text)), nil), nil)
	}

	// These do not need the room that their arguments suggest.
	r.add("one replacement", []byte(strings.Replace(long, "a", long, 1)), nil)
	r.add("Lsh of zero", new(big.Int).Lsh(new(big.Int), math.MaxUint>>18).Bytes(), nil)
	r.add("SetBit of a bit that is set", new(big.Int).SetBit(big.NewInt(-1), math.MaxInt>>17, 1).Bytes(), nil)
	r.add("Lsh", new(big.Int).Lsh(big.NewInt(3), 1<<24).Bytes(), nil)

	decoder := json.NewDecoder(strings.NewReader(`"` + long + `" "short" "cut`))
	for range 3 {
		var s string
		err := decoder.Decode(&s)
		r.add("Decode", []byte(s), err)
	}
	return r
}

// A counter is decoded as the number of entries that counters has by then.
type counter int

var counters map[string]counter

func (c *counter) UnmarshalJSON([]byte) error {
	*c = counter(len(counters))
	return nil
}

// Maps reports on the functions that write to a map.
func Maps() (r []string) {
	try := func(f func()) {
		defer func() { r = append(r, fmt.Sprintln(recover())) }()
		f()
	}
	type point struct{ X, Y int }
	for _, text := range []string{`{}`, `null`, `{"old": {"Y": 2}, "new": null}`, `{"a": {"X": 1}, "b": 2, "c": {}}`, `{"a": {`, `[]`} {
		for _, m := range []map[string]point{nil, {}, {"old": {1, 1}, "kept": {}}} {
			alias, streamed := m, maps.Clone(m)
			err := json.Unmarshal([]byte(text), &m)
			r = append(r, fmt.Sprintln(m, m == nil, alias, err))
			err = json.NewDecoder(strings.NewReader(text)).Decode(&streamed)
			r = append(r, fmt.Sprintln(streamed, streamed == nil, err))
		}
	}
	counters = make(map[string]counter)
	err := json.Unmarshal([]byte(`{"a": 0, "b": 0}`), &counters)
	r = append(r, fmt.Sprintln(counters, err, json.Unmarshal([]byte(`{}`), (*map[string]int)(nil))))

	m := map[any]int{}
	set := func(m reflect.Value, key any) { m.SetMapIndex(reflect.ValueOf(key), reflect.ValueOf(1)) }
	for i := range 2000 {
		set(reflect.ValueOf(m), i)
	}
	for key := range m {
		if key.(int) > 1 {
			reflect.ValueOf(m).SetMapIndex(reflect.ValueOf(key), reflect.Value{})
		}
	}
	try(func() { set(reflect.ValueOf(m), []int{}) })
	try(func() { set(reflect.ValueOf(map[int]int(nil)), 1) })
	try(func() { set(reflect.ValueOf(struct{ private map[any]int }{m}).Field(0), 1) })
	try(func() { set(reflect.ValueOf(1), 1) })
	m["unlocked"] = 1

	request := &http.Request{Header: http.Header{"Cookie": {"a=b"}}}
	request.AddCookie(&http.Cookie{Name: "c", Value: "d"})
	request.SetBasicAuth("user", "password")
	try(func() { new(http.Request).SetBasicAuth("", "") })
	return append(r, fmt.Sprintln(len(m), m[0], m[1], request.Header))
}

// Children reports on the methods that keep what a child writes. It needs a shell.
func Children() []string {
	var r report
	for _, script := range []string{"", "echo out; echo err >&2; echo out", "echo err >&2; exit 3", "seq 9000 >&2; exit 1", "seq 50000 >&2; exit 1"} {
		out, err := exec.Command("sh", "-c", script).Output()
		r.add("Output", append([]byte{}, out...), err)
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			r.add("Stderr", exit.Stderr, nil)
		}
		out, err = exec.Command("sh", "-c", script).CombinedOutput()
		r.add("CombinedOutput", append([]byte{}, out...), err)
	}

	var own strings.Builder
	cmd := exec.Command("sh", "-c", "echo err >&2; exit 3")
	cmd.Stderr = &own
	_, err := cmd.Output()
	r.add("Stderr, when it is set", err.(*exec.ExitError).Stderr, err)
	r.add(fmt.Sprint("Stderr is kept: ", cmd.Stderr == &own), []byte(own.String()), nil)
	out, err := cmd.Output()
	r.add("Output again", out, err)
	out, err = cmd.CombinedOutput()
	r.add("CombinedOutput after that", out, err)
	return r
}

// NilBuffer gives a child nowhere to write.
func NilBuffer() error {
	var buffer *bytes.Buffer
	cmd := exec.Command("sh", "-c", "echo out")
	cmd.Stdout = buffer
	return cmd.Run()
}
