package guard

import (
	"fmt"
	"io"
	"log"
	"runtime"
	"strings"
)

// standardLogger returns the logger behind log.Print and its kin. An instance that has
// its own standard error has its own logger, and others share the host's.
func (in *Instance) standardLogger() *log.Logger {
	if in.env.stderr == nil {
		return log.Default()
	}
	if in.logger == nil {
		in.logger = newLogger(in.env.stderr, "", log.LstdFlags)
	}
	return in.logger
}

// ownLogger returns a stand-in that applies only to an instance with a logger of its own.
func ownLogger(bind func(*log.Logger) any) standIn {
	return standIn{bind: func(in *Instance) any {
		if in.env.stderr == nil {
			return nil
		}
		return bind(in.standardLogger())
	}}
}

func bindLogFatal(in *Instance) any {
	l := in.standardLogger()
	return func(v ...any) { fatal(l, fmt.Sprint(v...)) }
}

func bindLogFatalln(in *Instance) any {
	l := in.standardLogger()
	return func(v ...any) { fatal(l, fmt.Sprintln(v...)) }
}

func bindLogFatalf(in *Instance) any {
	l := in.standardLogger()
	return func(format string, v ...any) { fatal(l, fmt.Sprintf(format, v...)) }
}

func loggerFatal(l *log.Logger, v ...any)                 { fatal(l, fmt.Sprint(v...)) }
func loggerFatalln(l *log.Logger, v ...any)               { fatal(l, fmt.Sprintln(v...)) }
func loggerFatalf(l *log.Logger, format string, v ...any) { fatal(l, fmt.Sprintf(format, v...)) }

// fatal logs text and ends the task. It must be called by a stand-in itself, so that
// the position in the log is that of the loaded code.
func fatal(l *log.Logger, text string) {
	const depth = 3 // fatal, the stand-in, and its caller
	_ = l.Output(depth, text)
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
		f, more = frames.Next()
		if strings.HasPrefix(f.Function, "log.(*Logger).Fatal") {
			exit(1)
		}
	}
	return n, err
}

// newLogger stands in for log.New.
func newLogger(w io.Writer, prefix string, flag int) *log.Logger {
	return log.New(fatalWriter{w}, prefix, flag)
}

// setLoggerOutput stands in for Logger.SetOutput. A logger that had a fatalWriter keeps one.
func setLoggerOutput(l *log.Logger, w io.Writer) {
	if _, ours := l.Writer().(fatalWriter); ours {
		w = fatalWriter{w}
	}
	l.SetOutput(w)
}

// loggerWriter stands in for Logger.Writer, and hides the fatalWriter.
func loggerWriter(l *log.Logger) io.Writer {
	w := l.Writer()
	if ours, ok := w.(fatalWriter); ok {
		return ours.Writer
	}
	return w
}
