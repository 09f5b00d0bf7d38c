package guard

import (
	"fmt"
	"io"
	"os"
)

// stdio holds an instance's own variables os.Stdin, os.Stdout and os.Stderr. Each is
// set when the linker first asks for it, which is before the code that uses it runs.
// So an instance that never mentions one needs no pipe for it.
type stdio struct {
	stdin          *os.File
	stdout, stderr outputVar
}

// An outputVar is an instance's os.Stdout or os.Stderr.
type outputVar struct {
	file    *os.File // loaded code may assign to it
	initial *os.File
}

// stdinVar returns the instance's own os.Stdin, or nil if it has the process's.
func (in *Instance) stdinVar() **os.File {
	if in.env.stdin == nil {
		return nil
	}
	if in.stdio.stdin == nil {
		in.stdio.stdin = in.openStream(in.env.stdin.file)
	}
	return &in.stdio.stdin
}

func (in *Instance) stdoutVar() **os.File { return in.bindOutput(&in.stdio.stdout, in.env.stdout) }
func (in *Instance) stderrVar() **os.File { return in.bindOutput(&in.stdio.stderr, in.env.stderr) }

// bindOutput makes v lead to out, and returns the variable. It returns nil if out is nil.
func (in *Instance) bindOutput(v *outputVar, out *output) **os.File {
	if out == nil {
		return nil
	}
	if v.initial == nil {
		v.initial = in.openStream(out.file)
		v.file = v.initial
	}
	return &v.file
}

// openStream returns the result of open, and keeps a failure for Err.
func (in *Instance) openStream(open func() (*os.File, error)) *os.File {
	f, err := open()
	if err != nil {
		in.err = fmt.Errorf("graft: cannot make a standard stream: %w", err)
	}
	return f
}

// writer returns where text for the variable goes now. Unless loaded code has assigned
// to the variable, that is out itself, and the text need not pass through a pipe.
func (v *outputVar) writer(out *output) io.Writer {
	if v.file != v.initial {
		return v.file
	}
	return out
}

// stdout is for an instance that has a standard output of its own.
func (in *Instance) stdout() io.Writer { return in.stdio.stdout.writer(in.env.stdout) }

func (in *Instance) stderr() io.Writer {
	if in.env.stderr == nil {
		return os.Stderr
	}
	return in.stdio.stderr.writer(in.env.stderr)
}

// printer returns the stand-in that calls fprint with an instance's standard output.
func printer(fprint func(io.Writer, ...any) (int, error)) standIn {
	return standIn{bind: func(in *Instance) any {
		if in.env.stdout == nil {
			return nil
		}
		return func(a ...any) (int, error) { return fprint(in.stdout(), a...) }
	}}
}

func bindPrintf(in *Instance) any {
	if in.env.stdout == nil {
		return nil
	}
	return func(format string, a ...any) (int, error) { return fmt.Fprintf(in.stdout(), format, a...) }
}

// scanner returns the stand-in that calls fscan with an instance's standard input.
func scanner(fscan func(io.Reader, ...any) (int, error)) standIn {
	return standIn{bind: func(in *Instance) any {
		stdin := in.stdinVar()
		if stdin == nil {
			return nil
		}
		return func(a ...any) (int, error) { return fscan(*stdin, a...) }
	}}
}

func bindScanf(in *Instance) any {
	stdin := in.stdinVar()
	if stdin == nil {
		return nil
	}
	return func(format string, a ...any) (int, error) { return fmt.Fscanf(*stdin, format, a...) }
}
