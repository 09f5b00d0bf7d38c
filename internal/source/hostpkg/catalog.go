package hostpkg

import (
	"errors"
	"fmt"
	"go/token"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/object/abi"
)

// A Catalog is the packages that a host has granted, and those that they need. It
// is safe for concurrent use.
type Catalog struct {
	granted   map[string]*host.Package
	described map[string]*description
	methods   func(reflect.Type) []abi.Method
}

// A description is all that the host says about one package.
type description struct {
	parts []*host.Package // the granted one first, and then those from Needs

	symbolsOnce sync.Once
	symbols     []host.Symbol // see allSymbols
}

// NewCatalog checks the granted packages and returns their catalog. Methods lists
// the method set of a type, with the unexported methods that reflect hides.
func NewCatalog(granted []*host.Package, methods func(reflect.Type) []abi.Method) (*Catalog, error) {
	c := &Catalog{
		granted:   make(map[string]*host.Package, len(granted)),
		described: make(map[string]*description, len(granted)),
		methods:   methods,
	}
	var copies []*host.Package // made by With or Without
	for _, p := range granted {
		if p != nil && p.Edits() != nil {
			copies = append(copies, p)
		}
	}
	var errs []error
	var valid []*host.Package
	for _, p := range granted {
		if err := p.Validate(); err != nil {
			errs = append(errs, err)
			continue
		}
		if slices.ContainsFunc(copies, func(edited *host.Package) bool { return edited.Replaces(p) }) {
			continue
		}
		if earlier := c.granted[p.Path]; earlier != nil && earlier != p {
			errs = append(errs, fmt.Errorf("host package %q is listed twice, with different contents", p.Path))
		}
		c.granted[p.Path] = p
		isNew := c.addPart(p)
		if isNew {
			valid = append(valid, p)
		}
	}
	// Needs come last, so that the granted part of each package is its first.
	for _, p := range valid {
		errs = c.addNeeds(p, errs)
	}
	if errs != nil {
		return nil, errors.Join(errs...)
	}
	return c, nil
}

// addPart adds p to the description of its package, and reports whether it is new.
func (c *Catalog) addPart(p *host.Package) bool {
	d := c.described[p.Path]
	if d == nil {
		d = new(description)
		c.described[p.Path] = d
	}
	if slices.Contains(d.parts, p) {
		return false
	}
	d.parts = append(d.parts, p)
	return true
}

// addNeeds adds all that p needs, directly or not, and appends any mistakes to errs.
func (c *Catalog) addNeeds(p *host.Package, errs []error) []error {
	for _, need := range p.Needs {
		if err := need.Validate(); err != nil {
			errs = append(errs, fmt.Errorf("host package %q: %w", p.Path, err))
			continue
		}
		isNew := c.addPart(need)
		if isNew {
			errs = c.addNeeds(need, errs)
		}
	}
	return errs
}

// Has reports whether loaded code may import the package at path.
func (c *Catalog) Has(path string) bool { return c.granted[path] != nil }

// OnImport runs the hooks of the packages at paths. The engine calls it with a
// program's host imports before it runs the program's initialisers.
func (c *Catalog) OnImport(paths ...string) {
	for _, path := range paths {
		if p := c.granted[path]; p != nil && p.OnImport != nil {
			p.OnImport()
		}
	}
}

// find splits a key such as "net/http.Get". The description is nil if there is no such package.
func (c *Catalog) find(key string) (d *description, name string) {
	dot := strings.LastIndexByte(key, '.')
	if dot < 0 {
		return nil, ""
	}
	return c.described[key[:dot]], key[dot+1:]
}

// Value returns a function, or a pointer to a variable, by a key such as "net/http.Get".
func (c *Catalog) Value(key string) (reflect.Value, bool) {
	d, name := c.find(key)
	if d == nil {
		return reflect.Value{}, false
	}
	s, ok := d.symbol(name)
	if !ok || !hasAddress(s) {
		return reflect.Value{}, false
	}
	return reflect.ValueOf(s.Value), true
}

// IsGiven reports whether the symbol with the given key comes from [host.Package.With],
// or is some other function that the host has put under that name.
func (c *Catalog) IsGiven(key string) bool {
	d, name := c.find(key)
	if d == nil {
		return false
	}
	if d.parts[0].Gives(name) {
		return true
	}
	s, ok := d.symbol(name)
	return ok && s.Kind == host.Func && token.IsExported(name) && runtime.FuncForPC(reflect.ValueOf(s.Value).Pointer()).Name() != key
}

// IsStandard reports whether the symbol with the given key is in a package of the standard library.
func (c *Catalog) IsStandard(key string) bool {
	d, _ := c.find(key)
	return d != nil && d.parts[0].Standard
}

// hasAddress reports whether s is a function or a variable, as opposed to a type or a constant.
func hasAddress(s host.Symbol) bool { return s.Kind == host.Func || s.Kind == host.Var }

// allSymbols returns the symbols of every part. Of two with the same name, the first counts.
func (d *description) allSymbols() []host.Symbol {
	d.symbolsOnce.Do(func() {
		for _, part := range d.parts {
			switch {
			case part.Symbols == nil:
			case d.symbols == nil:
				d.symbols = part.Symbols()
			default:
				d.symbols = slices.Concat(d.symbols, part.Symbols())
			}
		}
	})
	return d.symbols
}

// symbol returns the symbol of the given name. A program asks for few, so a
// scan is cheaper than building an index.
func (d *description) symbol(name string) (host.Symbol, bool) {
	symbols := d.allSymbols()
	for i := range symbols {
		if symbols[i].Name == name {
			return symbols[i], true
		}
	}
	return host.Symbol{}, false
}
