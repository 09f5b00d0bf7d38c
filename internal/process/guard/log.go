package guard

import (
	"fmt"
	"io"
	"log"
	"runtime"
	"strings"
)

func (in *Instance) logFunc(name string) any {
	switch name {
	case "log.New":
		return newLogger
	case "(*log.Logger).SetOutput":
		return setLoggerOutput
	case "(*log.Logger).Writer":
		return loggerWriter
	case "(*log.Logger).Fatal", "(*log.Logger).Fatalln", "(*log.Logger).Fatalf":
		return diverted[strings.TrimPrefix(name, "(*log.Logger).")]
	}
	name, ok := strings.CutPrefix(name, "log.")
	if !ok {
		return nil
	}
	if in.logger == nil {
		in.logger = log.Default()
		if stderr := in.env.stderr; stderr != nil {
			in.logger = newLogger(stderr, "", log.LstdFlags)
		}
	}
	return standardLogFunc(in.logger, name)
}

// standardLogFunc returns the package-level function of the given name, for a
// standard logger l.
func standardLogFunc(l *log.Logger, name string) any {
	switch name {
	case "Fatal":
		return func(v ...any) { fatal(l, fmt.Sprint(v...)) }
	case "Fatalln":
		return func(v ...any) { fatal(l, fmt.Sprintln(v...)) }
	case "Fatalf":
		return func(format string, v ...any) { fatal(l, fmt.Sprintf(format, v...)) }
	}
	if l == log.Default() {
		return nil
	}
	// A method value adds no frame that a logger would count.
	return map[string]any{
		"Print": l.Print, "Println": l.Println, "Printf": l.Printf,
		"Panic": l.Panic, "Panicln": l.Panicln, "Panicf": l.Panicf,
		"Flags": l.Flags, "SetFlags": l.SetFlags,
		"Prefix": l.Prefix, "SetPrefix": l.SetPrefix,
		"Output":    l.Output,
		"Default":   func() *log.Logger { return l },
		"Writer":    func() io.Writer { return loggerWriter(l) },
		"SetOutput": func(w io.Writer) { setLoggerOutput(l, w) },
	}[name]
}

// fatal must be called by a function that loaded code has called.
func fatal(l *log.Logger, text string) {
	_ = l.Output(3, text)
	exit(1)
}

// A fatalWriter is the output of a logger that loaded code has made.
//
// A call of Fatal from host code reaches the host's own method, not a
// stand-in. Its write is the last chance to end the call in place of the process.
type fatalWriter struct{ io.Writer }

func (w fatalWriter) Write(b []byte) (int, error) {
	n, err := w.Writer.Write(b)
	var pcs [3]uintptr // Logger.output, Logger.Output if it is used, and their caller
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs[:])])
	for more := true; more; {
		var f runtime.Frame
		if f, more = frames.Next(); strings.HasPrefix(f.Function, "log.(*Logger).Fatal") {
			exit(1)
		}
	}
	return n, err
}

func newLogger(w io.Writer, prefix string, flag int) *log.Logger {
	return log.New(fatalWriter{w}, prefix, flag)
}

func setLoggerOutput(l *log.Logger, w io.Writer) {
	if _, ours := l.Writer().(fatalWriter); ours {
		w = fatalWriter{w}
	}
	l.SetOutput(w)
}

func loggerWriter(l *log.Logger) io.Writer {
	w := l.Writer()
	if ours, ok := w.(fatalWriter); ok {
		return ours.Writer
	}
	return w
}
