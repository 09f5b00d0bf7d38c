package guard

import (
	"flag"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/graftgo/graft/internal/process/goabi"
)

// A call through an interface takes its code from an itab, which has the host's own
// method and not the stand-in. So where the name and the type of the method are those
// of a diverted stand-in, compiled code passes the address through Divert.
//
// The call has no room for a closure, so these stand-ins must capture nothing.

// A diversionTable is what the compiler and Divert need to know of the diverted stand-ins.
type diversionTable struct {
	types map[string][]string // by a method's name, its types without the receiver
	code  map[uintptr]uintptr // from the code of each method to that of its stand-in

	methods map[reflect.Type]map[string]reflect.Value // the stand-ins that reflection can call, by receiver and name
}

// diversions is nil until it is needed, and after each Register.
var diversions atomic.Pointer[diversionTable]

func loadDiversions() *diversionTable {
	if table := diversions.Load(); table != nil {
		return table
	}
	table := &diversionTable{
		types:   make(map[string][]string),
		code:    make(map[uintptr]uintptr),
		methods: make(map[reflect.Type]map[string]reflect.Value),
	}
	for key, s := range funcStandIns {
		if s.diverted != nil {
			table.add(key[strings.LastIndexByte(key, '.')+1:], s)
		}
	}
	diversions.Store(table)
	return table
}

func (table *diversionTable) add(name string, s StandIn) {
	standIn := reflect.ValueOf(s.diverted)
	typ := standIn.Type()
	receiver := s.receiver
	if receiver == nil {
		receiver = typ.In(0)
		if table.methods[receiver] == nil {
			table.methods[receiver] = make(map[string]reflect.Value)
		}
		table.methods[receiver][name] = standIn
	}
	withoutReceiver := reflect.FuncOf(slices.Collect(typ.Ins())[1:], slices.Collect(typ.Outs()), typ.IsVariadic())
	table.types[name] = append(table.types[name], withoutReceiver.String())
	for _, m := range goabi.Methods(receiver) {
		if m.Name == name && !m.Pruned {
			table.code[m.Ifn] = standIn.Pointer()
		}
	}
}

// Divert returns the code to call in place of what an itab has.
func Divert(code uintptr) uintptr {
	if !goabi.IsHostCode(code) {
		return code
	}
	if standIn, ok := loadDiversions().code[code]; ok {
		return standIn
	}
	return code
}

func divertedGo(wg *sync.WaitGroup, fn func()) { Shared.waitGroupGo(wg, fn) }

func divertedParse(set *flag.FlagSet, args []string) error { return Caller().parseFlags(set, args) }
