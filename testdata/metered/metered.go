// Package metered uses the functions whose stand-ins only watch the memory, and reports what they return.
package metered

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"math/big"
	"os/exec"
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

	// Neither needs the room that its arguments suggest.
	r.add("one replacement", []byte(strings.Replace(long, "a", long, 1)), nil)
	r.add("Lsh of zero", new(big.Int).Lsh(new(big.Int), math.MaxUint>>18).Bytes(), nil)
	r.add("Lsh", new(big.Int).Lsh(big.NewInt(3), 1<<24).Bytes(), nil)

	decoder := json.NewDecoder(strings.NewReader(`"` + long + `" "short" "cut`))
	for range 3 {
		var s string
		err := decoder.Decode(&s)
		r.add("Decode", []byte(s), err)
	}
	return r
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
