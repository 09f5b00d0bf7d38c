package guard

import (
	"fmt"
	"io"
	"os"
	"unsafe"
)

// stdio holds an instance's own variables os.Stdin, os.Stdout and os.Stderr.
// Each is set when the linker first asks for it, which is before any code runs.
type stdio struct {
	stdin          *os.File
	stdout, stderr outputVar
}

type outputVar struct {
	file    *os.File // loaded code may assign to it
	initial *os.File
}

func (in *Instance) stdioVar(name string) unsafe.Pointer {
	switch e := in.env; {
	case name == "os.Stdin" && e.stdin != nil:
		return unsafe.Pointer(in.stdin())
	case name == "os.Stdout" && e.stdout != nil:
		return in.bindOutput(&in.stdio.stdout, e.stdout)
	case name == "os.Stderr" && e.stderr != nil:
		return in.bindOutput(&in.stdio.stderr, e.stderr)
	}
	return nil
}

func (in *Instance) stdin() **os.File {
	if in.stdio.stdin == nil {
		in.stdio.stdin = in.open(in.env.stdin.file)
	}
	return &in.stdio.stdin
}

func (in *Instance) bindOutput(v *outputVar, out *output) unsafe.Pointer {
	if v.initial == nil {
		v.initial = in.open(out.file)
		v.file = v.initial
	}
	return unsafe.Pointer(&v.file)
}

func (in *Instance) open(file func() (*os.File, error)) *os.File {
	f, err := file()
	if err != nil {
		in.err = fmt.Errorf("graft: cannot make a standard stream: %w", err)
	}
	return f
}

// writer returns the meaning of the variable. As long as that is the instance's own
// stream, there is no need to go through its pipe.
func (v *outputVar) writer(out *output) io.Writer {
	if v.file != v.initial {
		return v.file
	}
	return out
}

func (in *Instance) stdout() io.Writer { return in.stdio.stdout.writer(in.env.stdout) }

func (in *Instance) stderr() io.Writer {
	if in.env.stderr == nil {
		return os.Stderr
	}
	return in.stdio.stderr.writer(in.env.stderr)
}

func (in *Instance) fmtFunc(name string) any {
	if in.env.stdout != nil {
		switch name {
		case "fmt.Print":
			return func(a ...any) (int, error) { return fmt.Fprint(in.stdout(), a...) }
		case "fmt.Println":
			return func(a ...any) (int, error) { return fmt.Fprintln(in.stdout(), a...) }
		case "fmt.Printf":
			return func(format string, a ...any) (int, error) { return fmt.Fprintf(in.stdout(), format, a...) }
		}
	}
	if in.env.stdin != nil {
		switch name {
		case "fmt.Scan":
			stdin := in.stdin()
			return func(a ...any) (int, error) { return fmt.Fscan(*stdin, a...) }
		case "fmt.Scanln":
			stdin := in.stdin()
			return func(a ...any) (int, error) { return fmt.Fscanln(*stdin, a...) }
		case "fmt.Scanf":
			stdin := in.stdin()
			return func(format string, a ...any) (int, error) { return fmt.Fscanf(*stdin, format, a...) }
		}
	}
	return nil
}
