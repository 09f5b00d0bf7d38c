package guard

import (
	"flag"
	"reflect"
	"sync"

	"github.com/graftgo/graft/internal/process/goabi"
)

// diverted has the stand-ins for methods that are called through an interface, by name.
//
// Such a call takes its code from an itab, which has the host's
// own method and not the stand-in. So where the name of the method is one of these,
// compiled code passes the address through Divert.
//
// The call has no room for a closure, so the stand-ins must capture nothing.
var diverted = map[string]any{
	"Fatal":   loggerFatal,
	"Fatalln": loggerFatalln,
	"Fatalf":  loggerFatalf,
	"Parse":   func(set *flag.FlagSet, args []string) error { return Shared.parseFlags(set, args) },
	"Go":      func(wg *sync.WaitGroup, fn func()) { Shared.waitGroupGo(wg, fn) },
	"Wait":    waitGroupWait,
}

// diversions maps the code of each of those methods to that of its stand-in.
var diversions = sync.OnceValue(func() map[uintptr]uintptr {
	to := make(map[uintptr]uintptr)
	for name, fn := range diverted {
		standIn := reflect.ValueOf(fn)
		for _, m := range goabi.Methods(standIn.Type().In(0)) {
			if m.Name == name && !m.Pruned {
				to[m.Ifn] = standIn.Pointer()
			}
		}
	}
	return to
})

// Divert returns the code to call in place of what an itab has.
func Divert(code uintptr) uintptr {
	if standIn, ok := diversions()[code]; ok {
		return standIn
	}
	return code
}
