package system

import (
	"bytes"
	"context"
	"log"
	"log/slog"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/standin"
)

func init() { standin.OnLoad(registerSlog) }

func registerSlog() {
	standin.Register(guard.Funcs{
		"log/slog.Default":           defaults.Bind(func(d *defaultLogger) any { return d.get }),
		"log/slog.SetDefault":        defaults.Bind(func(d *defaultLogger) any { return d.set }),
		"log/slog.SetLogLoggerLevel": defaults.Bind(func(d *defaultLogger) any { return d.setLevel }),
		"log/slog.With":              defaults.Bind(func(d *defaultLogger) any { return d.with }),
		"log/slog.Log":               defaults.Bind(func(d *defaultLogger) any { return d.log }).KeepingNoMore(),
		"log/slog.LogAttrs":          defaults.Bind(func(d *defaultLogger) any { return d.logAttrs }).KeepingNoMore(),

		"log/slog.Debug": atLevel(slog.LevelDebug),
		"log/slog.Info":  atLevel(slog.LevelInfo),
		"log/slog.Warn":  atLevel(slog.LevelWarn),
		"log/slog.Error": atLevel(slog.LevelError),

		"log/slog.DebugContext": atLevelWithContext(slog.LevelDebug),
		"log/slog.InfoContext":  atLevelWithContext(slog.LevelInfo),
		"log/slog.WarnContext":  atLevelWithContext(slog.LevelWarn),
		"log/slog.ErrorContext": atLevelWithContext(slog.LevelError),
	})
}

// A defaultLogger is an instance's default of package slog.
//
// Until the instance sets one, it writes through the instance's logger of package log, as in
// any program. But if the host has set a default, and has not given the instance a standard
// error, it is the host's.
type defaultLogger struct {
	instance *guard.Instance
	plain    *slog.Logger // writes through package log
	chosen   atomic.Pointer[slog.Logger]

	level    slog.LevelVar // of the bridge between log and slog
	hasLevel atomic.Bool
}

var defaults = guard.NewLocal(func(in *guard.Instance) *defaultLogger {
	d := &defaultLogger{instance: in}
	d.plain = slog.New(&plainHandler{owner: d})
	return d
})

func (d *defaultLogger) get() *slog.Logger {
	if chosen := d.chosen.Load(); chosen != nil {
		return chosen
	}
	if given, ok := guard.Given[func() *slog.Logger](d.instance, "log/slog.Default"); ok {
		return given()
	}
	if hosts := slog.Default(); !d.instance.HasStderr() && !isBuiltIn(hosts.Handler()) {
		return hosts
	}
	return d.plain
}

// isBuiltIn reports whether h is the handler that package slog starts with, which writes through package log.
func isBuiltIn(h slog.Handler) bool { return reflect.TypeOf(h).String() == "*slog.defaultHandler" }

// set also sends the lines of package log to the new handler, as slog.SetDefault does.
func (d *defaultLogger) set(l *slog.Logger) {
	handler := l.Handler()
	d.chosen.Store(l)
	if _, isPlain := handler.(*plainHandler); isPlain {
		return // It writes through package log itself.
	}
	logger := d.instance.Logger()
	d.instance.SetLogOutput(&bridge{handler: handler, level: &d.level, wantsPC: showsFile(logger)})
	logger.SetFlags(0)
}

func showsFile(l *log.Logger) bool { return l.Flags()&(log.Lshortfile|log.Llongfile) != 0 }

func (d *defaultLogger) setLevel(level slog.Level) (old slog.Level) {
	old = d.level.Level()
	d.level.Set(level)
	d.hasLevel.Store(true)
	return old
}

func (d *defaultLogger) with(args ...any) *slog.Logger { return d.get().With(args...) }

func (d *defaultLogger) log(ctx context.Context, level slog.Level, msg string, args ...any) {
	d.emit(ctx, level, msg, args, nil)
}

func (d *defaultLogger) logAttrs(ctx context.Context, level slog.Level, msg string, attrs ...slog.Attr) {
	d.emit(ctx, level, msg, nil, attrs)
}

func atLevel(level slog.Level) guard.StandIn {
	return defaults.Bind(func(d *defaultLogger) any {
		return func(msg string, args ...any) { d.emit(context.Background(), level, msg, args, nil) }
	}).KeepingNoMore()
}

func atLevelWithContext(level slog.Level) guard.StandIn {
	return defaults.Bind(func(d *defaultLogger) any {
		return func(ctx context.Context, msg string, args ...any) { d.emit(ctx, level, msg, args, nil) }
	}).KeepingNoMore()
}

// emit logs one record. A stand-in itself must call it, so that the source is the loaded code.
func (d *defaultLogger) emit(ctx context.Context, level slog.Level, msg string, args []any, attrs []slog.Attr) {
	if ctx == nil {
		ctx = context.Background()
	}
	handler := d.get().Handler()
	if !handler.Enabled(ctx, level) {
		return
	}
	const skip = 3 // Callers, emit and the stand-in
	var pc [1]uintptr
	runtime.Callers(skip, pc[:])
	r := slog.NewRecord(time.Now(), level, msg, pc[0])
	r.Add(args...)
	r.AddAttrs(attrs...)
	_ = handler.Handle(ctx, r)
}

// A bridge is the output of a logger of package log, and makes a record of each line.
type bridge struct {
	handler slog.Handler
	level   slog.Leveler
	wantsPC bool
}

func (b *bridge) Write(line []byte) (int, error) {
	ctx, level := context.Background(), b.level.Level()
	if !b.handler.Enabled(ctx, level) {
		return len(line), nil
	}
	var pc [1]uintptr
	if b.wantsPC {
		const skip = 5 // Callers, this, the writer that watches for Fatal, Logger.output and Logger.Print
		runtime.Callers(skip, pc[:])
	}
	msg := strings.TrimSuffix(string(line), "\n")
	return len(line), b.handler.Handle(ctx, slog.NewRecord(time.Now(), level, msg, pc[0]))
}

// A plainHandler writes lines such as "INFO message key=value" through an instance's logger.
type plainHandler struct {
	owner  *defaultLogger
	attrs  string // as they are shown
	groups []string
}

// Enabled follows the host's level, until the instance has set one.
func (h *plainHandler) Enabled(ctx context.Context, level slog.Level) bool {
	if hosts := slog.Default().Handler(); !h.owner.hasLevel.Load() && isBuiltIn(hosts) {
		return hosts.Enabled(ctx, level)
	}
	return level >= h.owner.level.Level()
}

func (h *plainHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return &plainHandler{owner: h.owner, attrs: h.attrs + h.format(attrs), groups: h.groups}
}

func (h *plainHandler) WithGroup(name string) slog.Handler {
	return &plainHandler{owner: h.owner, attrs: h.attrs, groups: append(slices.Clip(h.groups), name)}
}

func (h *plainHandler) Handle(_ context.Context, r slog.Record) error {
	line := r.Level.String() + " " + r.Message + h.attrs + h.format(slices.Collect(r.Attrs))
	logger := h.owner.instance.Logger()
	depth := 1
	if showsFile(logger) {
		// Output wants the source as a count of frames, of which this one is the first.
		var pcs [32]uintptr
		n := runtime.Callers(1, pcs[:])
		depth += max(slices.Index(pcs[:n], r.PC), 0)
	}
	return logger.Output(depth, line)
}

// format returns attrs in the handler's groups, each after a space. A TextHandler does the work.
func (h *plainHandler) format(attrs []slog.Attr) string {
	if len(attrs) == 0 {
		return ""
	}
	var line bytes.Buffer
	var text slog.Handler = slog.NewTextHandler(&line, nil)
	for _, name := range h.groups {
		text = text.WithGroup(name)
	}
	var r slog.Record
	r.AddAttrs(attrs...)
	_ = text.Handle(context.Background(), r)
	return strings.TrimSuffix(strings.TrimPrefix(line.String(), `level=INFO msg=""`), "\n")
}
