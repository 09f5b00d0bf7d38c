package repl

import (
	"context"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/source/load"
)

// A builder turns one input into packages. What it binds in the scope is for the
// later steps to see, and is taken out again at the end.
type builder struct {
	*Session
	ctx    context.Context
	start  span
	script script
	last   *item

	address   bool // see Input
	takesType bool // the last item may be a type
	checkOnly bool // nothing is going to be compiled

	fragments   []*load.Fragment
	functions   []string // that have the statements, in order
	objects     map[string]types.Object
	lastDefined []string // by the latest step, and yet to be followed
	aliases     map[*types.Var]*types.Var
	results     []Result           // without their values
	operand     types.TypeAndValue // of the last item, if it is an expression
	notes       []string
}

func (s *Session) newBuilder(ctx context.Context, in Input) *builder {
	return &builder{
		Session: s, ctx: ctx, start: whole(in), address: in.Address, takesType: in.Address,
		objects: make(map[string]types.Object), aliases: make(map[*types.Var]*types.Var),
	}
}

func (b *builder) notef(format string, args ...any) {
	b.notes = append(b.notes, fmt.Sprintf(format, args...))
}

// check makes a package of each step.
func (b *builder) check() (err error) {
	if b.script, err = parse(b.start); err != nil {
		return err
	}
	if n := len(b.script.items); n > 0 {
		b.last = b.script.items[n-1]
	}
	hasUsers := func(name string) bool { return b.top.users[name] != nil }
	for len(b.script.items) > 0 || slices.ContainsFunc(b.lastDefined, hasUsers) {
		if err := b.checkStep(b.script.cut(b.top)); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) checkStep(st *step) error {
	d := &draft{
		builder: b, step: st, function: StatementFunc,
		guessed: make(map[string]string), searched: make(map[string]bool),
		failed: make(map[string]bool), wanted: make(map[*item]bool),
	}
	if n := len(b.functions); n > 0 {
		d.function += fmt.Sprint(n + 1)
	}
	if err := d.finish(); err != nil {
		return err
	}
	d.bind()
	b.fragments = append(b.fragments, d.Fragment)
	if st.stmts != nil {
		b.functions = append(b.functions, d.function)
		b.objects[d.function] = d.Types.Scope().Lookup(d.function)
	}
	return nil
}

// These names show in tracebacks.
const (
	// StatementFunc starts the names of the functions that have an input's statements.
	StatementFunc = "_input"
	// EntryFunc is the function that calls those.
	EntryFunc = "GraftEntry"
)

// checkEntry adds the package that the session calls into. It also refers to each
// variable that the input declares, so that one which is too large is refused now.
//
//	func GraftEntry(_show []func(...interface{})) {
//		_ = &x
//		_input(_show, func() { _input2(_show, func() {}) })
//	}
func (b *builder) checkEntry() error {
	var text strings.Builder
	fmt.Fprintf(&text, "package main; %sfunc %s(_show []func(...interface{})) {\n", b.start.mark(), EntryFunc)
	for _, c := range b.top.log {
		if c.new == nil || c.key == EntryFunc || b.top.bindings[c.key] != c.new {
			continue
		}
		if v, ok := c.new.obj.(*types.Var); ok && v.Pkg().Path() == "main" && b.aliases[v] == nil {
			b.objects[c.key] = v
			fmt.Fprintf(&text, "/*line %s*/_ = &%s\n", b.position(v.Pos()), c.key)
		}
	}
	for _, name := range b.functions {
		fmt.Fprintf(&text, "%s(_show, func() {\n", name)
	}
	text.WriteString(strings.Repeat("})", len(b.functions)) + "}")
	entry, err := b.loader.Check(b.ctx, []string{text.String()}, func(name string) types.Object { return b.objects[name] })
	if err != nil {
		return err
	}
	if b.fragments = append(b.fragments, entry); entry.Mistakes != nil {
		return load.ErrorList{entry.Mistakes[0].Error} // the input uses a hidden name
	}
	return nil
}

// release takes the files of an input that will not be compiled out of the file set.
func (b *builder) release() {
	for _, f := range b.fragments {
		f.Release()
	}
}
