package console

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/graftgo/graft/inspect"
	"github.com/graftgo/graft/internal/source/srcfs"
	"github.com/graftgo/graft/internal/tools/disasm"
	"github.com/graftgo/graft/internal/tools/repl"
)

// A command is a line that starts with a colon.
type command struct {
	name    string
	operand string // what :help calls it; "" if there is none
	summary string
	run     func(*Console, context.Context, repl.Input) error // nil for quit, which prepare sees to
}

// commands lists the commands. A variable could not, as :help refers to the list.
func commands() []command {
	return []command{
		{"type", "EXPR", "print the type of an expression without running it, or a type's methods", (*Console).typeOf},
		{"inspect", "EXPR", "draw a value or a type as it is in memory", (*Console).inspect},
		{"asm", "FUNC", "list the machine code of a function, a method or a closure", (*Console).asm},
		{"time", "CODE", "evaluate, and say how long it took to compile and to run", (*Console).time},
		{"load", "FILE", "evaluate a file as one input", (*Console).load},
		{"vars", "", "list the variables, with their types and values", (*Console).vars},
		{"doc", "NAME", "print the declaration and comment of a name or a package", (*Console).doc},
		{"get", "MODULE", "require a module, as graft get does, so that it can be imported", (*Console).get},
		{"save", "FILE", "write the session as a program, to a new file", (*Console).save},
		{"save!", "FILE", "the same, but replace the file if it exists", (*Console).saveOver},
		{"help", "", "print this", (*Console).help},
		{"quit", "", "leave, as Ctrl-D does", nil},
	}
}

func isCommand(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), ":") }

// cutCommand returns the name of the command that text starts with, if any. It
// replaces that with spaces, so that columns in messages are those that were typed.
func cutCommand(text string) (name, rest string) {
	if !isCommand(text) {
		return "", text
	}
	word := strings.Fields(text)[0]
	name = word[1:]
	if name == "" {
		name = "help"
	}
	return name, strings.Replace(text, word, strings.Repeat(" ", len(word)), 1)
}

// findCommand accepts any prefix of a name. The first match wins.
func findCommand(name string) (command, bool) {
	for _, cmd := range commands() {
		if strings.HasPrefix(cmd.name, name) {
			return cmd, true
		}
	}
	return command{}, false
}

// takesCode reports whether the operand of a command is Go, and so may go on for lines.
func takesCode(name string) bool {
	cmd, _ := findCommand(name)
	return cmd.operand == "EXPR" || cmd.operand == "FUNC" || cmd.operand == "CODE"
}

func (c *Console) runCommand(ctx context.Context, name string, in repl.Input) error {
	cmd, ok := findCommand(name)
	if !ok {
		return fmt.Errorf("unknown command :%s; :help lists them", name)
	}
	wantsOperand := cmd.operand != ""
	hasOperand := strings.TrimSpace(in.Text) != ""
	if wantsOperand != hasOperand {
		return errors.New(strings.TrimSpace("usage: :" + cmd.name + " " + cmd.operand))
	}
	return cmd.run(c, ctx, in)
}

func (c *Console) help(context.Context, repl.Input) error {
	fmt.Fprint(c.out, "Type Go: expressions, statements, declarations or a whole file. Packages are\n",
		"imported on first use, and any name can be declared again. The latest value is ", repl.LastName, ".\n\n")
	for _, cmd := range commands() {
		fmt.Fprintf(c.out, "  %-14s %s\n", ":"+cmd.name+" "+cmd.operand, cmd.summary)
	}
	fmt.Fprint(c.out, "\nTab completes, and Ctrl-R searches the history. Alt-Enter runs an input from any of its lines.\n",
		"Ctrl-C stops what is running, or drops what has been typed.\n")
	return nil
}

func (c *Console) typeOf(ctx context.Context, in repl.Input) error {
	text, err := c.session.TypeOf(ctx, in)
	if err == nil {
		fmt.Fprintln(c.out, text)
	}
	return err
}

// lastValues evaluates an input for the sake of the expression that it ends in.
func (c *Console) lastValues(ctx context.Context, in repl.Input) (values []repl.Value, err error) {
	in.NameValue = false // nor will :save print the value
	err = c.evaluate(ctx, in, func(r repl.Result) {
		if r.Last {
			values = r.Values
		}
	})
	if err == nil && values == nil {
		err = errors.New("that has no value")
	}
	return values, err
}

func (c *Console) inspect(ctx context.Context, in repl.Input) error {
	in.Address = true
	values, err := c.lastValues(ctx, in)
	if err != nil {
		return err
	}
	for _, v := range values {
		view := viewOf(v)
		if c.Display != nil {
			c.Display.View(view)
		} else {
			fmt.Fprintln(c.out, strings.TrimRight(view.String(), "\n"))
		}
	}
	return nil
}

// viewOf inspects a value of an input that has Address set, so v holds a pointer to it.
func viewOf(v repl.Value) inspect.View {
	pointer := reflect.ValueOf(v.Value)
	switch {
	case v.IsType:
		return inspect.Type(pointer.Type().Elem())
	case v.Interface:
		return inspect.Interface(v.Value)
	case !pointer.IsValid(): // the untyped nil has no address
		return inspect.Value(nil)
	}
	return inspect.Value(pointer.Elem().Interface())
}

func (c *Console) asm(ctx context.Context, in repl.Input) error {
	values, err := c.lastValues(ctx, in)
	if err != nil {
		return err
	}
	fn := reflect.ValueOf(values[0].Value)
	if fn.Kind() != reflect.Func || fn.IsNil() {
		return fmt.Errorf("%s is not a function that can be called", formatValue(values[0]))
	}
	listing, err := disasm.Func(fn.Pointer())
	if err == nil {
		fmt.Fprintln(c.out, strings.TrimRight(listing, "\n"))
	}
	return err
}

func (c *Console) time(ctx context.Context, in repl.Input) error {
	start := time.Now()
	prog, err := c.compile(ctx, in)
	if err != nil {
		return err
	}
	compiled := time.Now()
	var printing time.Duration // does not count as running
	err = c.run(ctx, in, prog, func(r repl.Result) {
		start := time.Now()
		c.print(r)
		printing += time.Since(start)
	})
	ran := time.Since(compiled) - printing
	fmt.Fprintf(c.out, "compiled in %v, ran in %v\n", roundDuration(compiled.Sub(start)), roundDuration(ran))
	return err
}

// roundDuration rounds d to three significant digits.
func roundDuration(d time.Duration) time.Duration {
	unit := time.Nanosecond
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}

func (c *Console) load(ctx context.Context, in repl.Input) error {
	name := fileOperand(in)
	text, err := srcfs.Tree{}.ReadText(name)
	if err != nil {
		return err
	}
	in.Name, in.Text = name, string(text)
	return c.evaluate(ctx, in, c.print)
}

// fileOperand returns the name that follows a command. As in a shell, it may be quoted or start with "~/".
func fileOperand(in repl.Input) string {
	name := strings.Trim(strings.TrimSpace(in.Text), `"`)
	below, inHome := strings.CutPrefix(name, "~/")
	if home, err := os.UserHomeDir(); inHome && err == nil {
		return filepath.Join(home, below)
	}
	return name
}

// vars evaluates the names of all the variables as one input, so that their String methods run under the guards.
func (c *Console) vars(ctx context.Context, in repl.Input) error {
	const maxWidth = 60 // of a value
	names := c.session.Variables()
	table := tabwriter.NewWriter(c.out, 0, 0, 2, ' ', 0)
	defer table.Flush()
	return c.evaluate(ctx, repl.Input{Name: in.Name, Text: strings.Join(names, "\n")}, func(r repl.Result) {
		var p printer
		p.value(reflect.ValueOf(r.Values[0].Value), 0)
		value := []rune(strings.NewReplacer("\n", " ", "\t", " ").Replace(p.String()))
		if len(value) > maxWidth {
			value = append(value[:maxWidth], []rune("...")...)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", names[0], r.Values[0].Type, string(value))
		names = names[1:]
	})
}
