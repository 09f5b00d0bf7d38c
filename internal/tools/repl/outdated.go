package repl

// This file makes messages tell a type from an earlier one of the same name:
//
//	cannot use p (variable of struct type Point@input1) as Point value in argument to f
//
// The checker's messages are only text, in which the type of any earlier input is "main.T".
// So a draft with such a mistake is checked once more, while each package that has
// declared a type goes by a name of its own.

import (
	"fmt"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/graftgo/graft/internal/source/load"
)

// A typeHome is a package of the session that declares types.
type typeHome struct {
	pkg   *types.Package
	input string // the name of the input that it was made for
}

// homePrefix and an index in Session.typeHomes make the passing name of a package.
const homePrefix = "main·"

// noteTypeHome remembers the package of a finished draft, if it declares a type.
func (d *draft) noteTypeHome() {
	scope := d.Types.Scope()
	isType := func(name string) bool {
		_, ok := scope.Lookup(name).(*types.TypeName)
		return ok
	}
	if !d.checkOnly && slices.ContainsFunc(scope.Names(), isType) {
		d.typeHomes = append(d.typeHomes, typeHome{pkg: d.Types, input: d.input.file})
	}
}

// markOutdatedTypes rewords the mistakes of the latest attempt, which checked texts.
func (d *draft) markOutdatedTypes(texts []string) error {
	mentionsEarlier := func(m load.Mistake) bool { return strings.Contains(m.Msg, "main.") }
	if !slices.ContainsFunc(d.Mistakes, mentionsEarlier) {
		return nil
	}
	for i, home := range d.typeHomes {
		home.pkg.SetName(fmt.Sprint(homePrefix, i))
		defer home.pkg.SetName("main")
	}
	d.Release()
	var err error
	d.Fragment, err = d.loader.Check(d.ctx, texts, d.lookupEarlier)
	if err != nil {
		return err
	}

	qualified := regexp.MustCompile(homePrefix + `(\d+)\.([\pL\p{Nd}_]+)`)
	for _, m := range d.Mistakes {
		m.Msg = qualified.ReplaceAllStringFunc(m.Msg, func(match string) string {
			parts := qualified.FindStringSubmatch(match)
			index, _ := strconv.Atoi(parts[1])
			if index >= len(d.typeHomes) {
				return match // it is from a string of the user's
			}
			return d.nameInMessage(d.typeHomes[index], parts[2])
		})
	}
	return nil
}

// nameInMessage returns the name of something that home declares, with the input's
// name after it if it is a type whose name has come to mean something else.
func (d *draft) nameInMessage(home typeHome, name string) string {
	obj, isType := home.pkg.Scope().Lookup(name).(*types.TypeName)
	_, meaning := d.Types.Scope().LookupParent(name, token.NoPos)
	if meaning == nil {
		meaning = d.top.object(name) // the draft does not mention the name
	}
	if !isType || meaning == obj {
		return name
	}
	return name + "@" + home.input
}
