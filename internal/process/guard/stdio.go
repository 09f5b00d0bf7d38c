package guard

import (
	"fmt"
	"io"
	"os"
)

func init() {
	Register(Funcs{
		"fmt.Print":   printer(fmt.Fprint).KeepingNoMore(),
		"fmt.Println": printer(fmt.Fprintln).KeepingNoMore(),
		"fmt.Printf":  Bound(bindPrintf).KeepingNoMore(),
		"fmt.Scan":    scanner(fmt.Fscan),
		"fmt.Scanln":  scanner(fmt.Fscanln),
		"fmt.Scanf":   Bound(bindScanf),
	})
}

// stdio holds an instance's own variables os.Stdin, os.Stdout and os.Stderr. Each is
// set when the linker first asks for it, which is before the code that uses it runs.
// So an instance that never mentions one needs no pipe for it.
type stdio struct {
	stdin, stdout, stderr fileVar
}

// A fileVar is one of those variables.
type fileVar struct {
	file    *os.File // loaded code may assign to it
	initial *os.File
}

func (v *fileVar) isAssigned() bool { return v.file != v.initial }

func (in *Instance) stdinVar() **os.File {
	if in.env.stdin == nil {
		return in.stdio.stdin.start(os.Stdin)
	}
	return in.stdio.stdin.start(in.openStream(in.env.stdin.file))
}

func (in *Instance) stdoutVar() **os.File {
	return in.stdio.stdout.start(in.outputFile(in.env.stdout, os.Stdout))
}

func (in *Instance) stderrVar() **os.File {
	return in.stdio.stderr.start(in.outputFile(in.env.stderr, os.Stderr))
}

// start gives the variable its first value, and returns it.
func (v *fileVar) start(f *os.File) **os.File {
	v.file = f
	v.initial = f
	return &v.file
}

// outputFile returns a file that leads to out, or the process's if out is nil.
func (in *Instance) outputFile(out *output, process *os.File) *os.File {
	if out == nil {
		return process
	}
	return in.openStream(out.file)
}

// openStream returns the result of open, and keeps a failure for Err.
func (in *Instance) openStream(open func() (*os.File, error)) *os.File {
	f, err := open()
	if err != nil {
		in.err = fmt.Errorf("graft: cannot make a standard stream: %w", err)
	}
	return f
}

// writer returns where text for the variable goes now. Unless loaded code has assigned to the
// variable, that is out itself, and the text need not pass through a pipe. Out may be nil.
func (v *fileVar) writer(out *output, process **os.File) io.Writer {
	switch {
	case v.isAssigned():
		return v.file
	case out == nil:
		return *process
	}
	return out
}

func (in *Instance) stderr() io.Writer { return in.stdio.stderr.writer(in.env.stderr, &os.Stderr) }

// stdout returns a function that says where fmt.Print writes at the moment.
func (in *Instance) stdout() func() io.Writer {
	if given, ok := Given[**os.File](in, "os.Stdout"); ok {
		return func() io.Writer { return *given }
	}
	return func() io.Writer { return in.stdio.stdout.writer(in.env.stdout, &os.Stdout) }
}

// stdin returns a function that says where fmt.Scan reads at the moment.
func (in *Instance) stdin() func() io.Reader {
	if given, ok := Given[**os.File](in, "os.Stdin"); ok {
		return func() io.Reader { return *given }
	}
	return func() io.Reader {
		switch {
		case in.stdio.stdin.file != nil:
			return in.stdio.stdin.file
		case in.env.stdin == nil:
			return os.Stdin
		}
		return in.env.stdin
	}
}

// IsHostStream reports whether f is a standard stream that the instance has from the host.
func (in *Instance) IsHostStream(f *os.File) bool {
	if in.env.stdin != nil && in.env.stdin.r == io.Reader(f) {
		return true
	}
	for _, out := range in.env.outputs() {
		if out.w == io.Writer(f) {
			return true
		}
	}
	return f == os.Stdin || f == os.Stdout || f == os.Stderr
}

// printer returns the stand-in that calls fprint with an instance's standard output.
func printer(fprint func(io.Writer, ...any) (int, error)) StandIn {
	return Bound(func(in *Instance) any {
		stdout := in.stdout()
		return func(a ...any) (int, error) { return fprint(stdout(), a...) }
	})
}

func bindPrintf(in *Instance) any {
	stdout := in.stdout()
	return func(format string, a ...any) (int, error) { return fmt.Fprintf(stdout(), format, a...) }
}

// scanner returns the stand-in that calls fscan with an instance's standard input.
func scanner(fscan func(io.Reader, ...any) (int, error)) StandIn {
	return Bound(func(in *Instance) any {
		stdin := in.stdin()
		return func(a ...any) (int, error) { return fscan(stdin(), a...) }
	})
}

func bindScanf(in *Instance) any {
	stdin := in.stdin()
	return func(format string, a ...any) (int, error) { return fmt.Fscanf(stdin(), format, a...) }
}
