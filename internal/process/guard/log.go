package guard

import (
	"fmt"
	"io"
	"log"
	"runtime"
	"strings"

	"github.com/graftgo/graft/internal/process/goabi"
)

func init() {
	Register(Funcs{
		// The Fatal of any logger, which would call the real os.Exit.
		"log.New":                 Fixed(newLogger),
		"(*log.Logger).SetOutput": Fixed(setLoggerOutput),
		"(*log.Logger).Writer":    Fixed(loggerWriter),
		"(*log.Logger).Fatal":     Fixed(loggerFatal).Diverted(loggerFatal),
		"(*log.Logger).Fatalln":   Fixed(loggerFatalln).Diverted(loggerFatalln),
		"(*log.Logger).Fatalf":    Fixed(loggerFatalf).Diverted(loggerFatalf),
		"log.Fatal":               Bound(bindLogFatal),
		"log.Fatalln":             Bound(bindLogFatalln),
		"log.Fatalf":              Bound(bindLogFatalf),

		// The standard logger. A method value adds no frame that it would count to find its caller.
		"log.Print":     ownLogger(func(l *log.Logger) any { return l.Print }).KeepingNoMore(),
		"log.Println":   ownLogger(func(l *log.Logger) any { return l.Println }).KeepingNoMore(),
		"log.Printf":    ownLogger(func(l *log.Logger) any { return l.Printf }).KeepingNoMore(),
		"log.Panic":     ownLogger(func(l *log.Logger) any { return l.Panic }),
		"log.Panicln":   ownLogger(func(l *log.Logger) any { return l.Panicln }),
		"log.Panicf":    ownLogger(func(l *log.Logger) any { return l.Panicf }),
		"log.Flags":     ownLogger(func(l *log.Logger) any { return l.Flags }),
		"log.SetFlags":  ownLogger(func(l *log.Logger) any { return l.SetFlags }),
		"log.Prefix":    ownLogger(func(l *log.Logger) any { return l.Prefix }),
		"log.SetPrefix": ownLogger(func(l *log.Logger) any { return l.SetPrefix }),
		"log.Output":    ownLogger(func(l *log.Logger) any { return l.Output }),
		"log.Default":   ownLogger(func(l *log.Logger) any { return func() *log.Logger { return l } }),
		"log.Writer":    ownLogger(func(l *log.Logger) any { return func() io.Writer { return loggerWriter(l) } }),
		"log.SetOutput": ownLogger(func(l *log.Logger) any { return func(w io.Writer) { setLoggerOutput(l, w) } }),
	})
}

var standardLogger = NewLocal(func(in *Instance) *log.Logger {
	if given, ok := Given[func() *log.Logger](in, "log.Default"); ok {
		return given()
	}
	if in.env.stderr != nil {
		return newLogger(in.env.stderr, "", log.LstdFlags)
	}
	return newLogger(hostLog{}, log.Prefix(), log.Flags())
})

// Logger returns the instance's logger behind log.Print and its kin. Without a standard
// error of its own, that starts out like the host's, and writes where the host's does.
func (in *Instance) Logger() *log.Logger { return standardLogger.Of(in) }

// HasStderr reports whether the instance has a standard error other than the process's.
func (in *Instance) HasStderr() bool { return in.env.stderr != nil }

// hostLog writes to the present output of the host's standard logger.
type hostLog struct{}

func (hostLog) Write(line []byte) (int, error) { return goabi.WriteLog(log.Default(), line) }

// ownLogger returns a stand-in that uses an instance's standard logger.
func ownLogger(bind func(*log.Logger) any) StandIn { return standardLogger.Bind(bind) }

func bindLogFatal(in *Instance) any {
	l := in.Logger()
	return func(v ...any) { fatal(l, fmt.Sprint(v...)) }
}

func bindLogFatalln(in *Instance) any {
	l := in.Logger()
	return func(v ...any) { fatal(l, fmt.Sprintln(v...)) }
}

func bindLogFatalf(in *Instance) any {
	l := in.Logger()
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
	for _, pc := range pcs[:runtime.Callers(2, pcs[:])] {
		_, name := goabi.FuncOfFrame(pc)
		if strings.HasPrefix(name, "log.(*Logger).Fatal") {
			exit(1)
		}
	}
	return n, err
}

// newLogger stands in for log.New.
func newLogger(w io.Writer, prefix string, flag int) *log.Logger {
	return log.New(fatalWriter{w}, prefix, flag)
}

// SetLogOutput is log.SetOutput for the instance.
func (in *Instance) SetLogOutput(w io.Writer) { setLoggerOutput(in.Logger(), w) }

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
