package jupyter

// This file answers the questions of a client about a cell that is being typed. Nothing is run.

import (
	"context"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/graftgo/graft/internal/tools/console"
	"github.com/graftgo/graft/internal/tools/repl"
)

// A cursor is a place in a cell.
type cursor struct {
	Code string `json:"code"`
	Pos  int    `json:"cursor_pos"` // in code points
}

// offset returns the place in bytes. One outside the cell is taken to be at its end.
func (c cursor) offset() int {
	count := 0
	for offset := range c.Code {
		if count == c.Pos {
			return offset
		}
		count++
	}
	return len(c.Code)
}

func (k *kernel) complete(req *request) (dict, error) {
	var c cursor
	if err := json.Unmarshal(req.content, &c); err != nil {
		return nil, err
	}
	before := c.Code[:c.offset()]
	word, names := k.console.Complete(context.Background(), before)
	end := utf8.RuneCountInString(before)
	return dict{
		"matches":      append([]string{}, names...), // a list even if it is empty
		"cursor_start": end - utf8.RuneCountInString(word),
		"cursor_end":   end,
		"metadata":     dict{},
	}, nil
}

func (k *kernel) inspect(req *request) (dict, error) {
	var c cursor
	if err := json.Unmarshal(req.content, &c); err != nil {
		return nil, err
	}
	for _, operand := range repl.OperandsAt(c.Code, c.offset()) {
		text, err := k.console.Doc(context.Background(), operand)
		if err == nil {
			return dict{"found": true, "data": bundle{"text/plain": text}, "metadata": dict{}}, nil
		}
	}
	return dict{"found": false, "data": bundle{}, "metadata": dict{}}, nil
}

// isComplete tells a terminal client whether Enter is to run the cell or to start another line.
func (k *kernel) isComplete(req *request) (dict, error) {
	var c cursor
	if err := json.Unmarshal(req.content, &c); err != nil {
		return nil, err
	}
	if !console.Incomplete(c.Code) {
		return dict{"status": "complete"}, nil
	}
	lastLine := c.Code[strings.LastIndexByte(c.Code, '\n')+1:]
	indent := strings.TrimSuffix(lastLine, strings.TrimLeft(lastLine, " \t"))
	if strings.HasSuffix(lastLine, "{") || strings.HasSuffix(lastLine, "(") {
		indent += "\t"
	}
	return dict{"status": "incomplete", "indent": indent}, nil
}
