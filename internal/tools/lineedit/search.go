package lineedit

import (
	"strings"
	"unicode/utf8"
)

// A search is the state of Ctrl-R. The library's own takes a regular expression, which
// "f(x[0" is not, and draws in colour whatever the settings.
type search struct {
	query         string
	at            int    // the index in the history of the input that is shown
	before, after string // the input as it was, around the cursor
}

// addSearch makes some commands act on the query during a search. Any other ends the
// search, and then acts on what that has found.
func (e *Editor) addSearch(commands map[string]func()) {
	inSearch := map[string]func(){
		"self-insert":          func() { e.setQuery(e.search.query + printable(string(e.shell.Keys.Caller()))) },
		"backward-delete-char": e.shortenQuery,
		"abort":                e.cancelSearch,
	}
	for name, command := range commands {
		commands[name] = func() {
			if e.search != nil && inSearch[name] != nil {
				inSearch[name]()
				return
			}
			e.endSearch()
			command()
		}
	}
	commands["reverse-search-history"] = func() { e.nextMatch(-1) }
	commands["forward-search-history"] = func() { e.nextMatch(+1) }
}

// nextMatch starts a search, or goes on to an older or a newer match.
func (e *Editor) nextMatch(step int) {
	if e.search == nil {
		before, after := e.around()
		e.search = &search{at: len(e.History.inputs), before: before, after: after}
		e.showQuery("search")
		return
	}
	e.find(e.search.at+step, step, string(*e.shell.Line()))
}

func (e *Editor) setQuery(query string) {
	e.search.query = query
	e.find(min(e.search.at, len(e.History.inputs)-1), -1, "")
}

func (e *Editor) shortenQuery() {
	_, size := utf8.DecodeLastRuneInString(e.search.query)
	e.search.at = len(e.History.inputs)
	e.setQuery(e.search.query[:len(e.search.query)-size])
}

// find shows the first input other than skip that has the query in it, going from start by step.
func (e *Editor) find(start, step int, skip string) {
	inputs := e.History.inputs
	for i := start; 0 <= i && i < len(inputs); i += step {
		if strings.Contains(inputs[i], e.search.query) && inputs[i] != skip {
			e.search.at = i
			e.set(inputs[i], "")
			e.showQuery("search")
			return
		}
	}
	e.showQuery("not found")
}

func (e *Editor) showQuery(state string) { e.shell.Hint.Set(state + ": " + e.search.query) }

func (e *Editor) cancelSearch() {
	e.set(e.search.before, e.search.after)
	e.endSearch()
}

func (e *Editor) endSearch() {
	if e.search != nil {
		e.search = nil
		e.shell.Hint.Reset()
	}
}
