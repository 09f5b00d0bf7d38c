package jupyter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/tools/console"
)

// executeArgs is the content of an execute_request.
type executeArgs struct {
	Code        string `json:"code"`
	Silent      bool   `json:"silent"`        // publish no output
	Numbered    bool   `json:"store_history"` // count the cell
	StopOnError bool   `json:"stop_on_error"` // if it fails, do not run those that are waiting
}

// execute runs a cell.
func (k *kernel) execute(req *request) (dict, error) {
	args := executeArgs{Numbered: true, StopOnError: true}
	if err := json.Unmarshal(req.content, &args); err != nil {
		return nil, err
	}
	if req.received.Before(k.failedAt) {
		return dict{"status": "aborted", "execution_count": k.count.Load()}, nil
	}
	if err := k.output.reopen(); err != nil {
		return nil, err
	}
	if args.Numbered && !args.Silent {
		k.count.Add(1)
	}

	// From when a client sees that the cell has begun, it can interrupt it.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	k.mu.Lock()
	k.cancel = cancel
	k.mu.Unlock()
	signal.Notify(k.signals, os.Interrupt) // an earlier cell may have called signal.Reset

	if args.Silent {
		visible := k.output.switchTo(nil)
		defer k.output.switchTo(visible)
	} else {
		k.output.switchTo(req)
		k.output.send("execute_input", dict{"code": args.Code, "execution_count": k.count.Load()})
	}
	err := k.console.Eval(ctx, fmt.Sprint("cell", k.count.Load()), args.Code)
	k.output.flush()

	reply := dict{"user_expressions": dict{}, "payload": []dict{}}
	switch {
	case errors.Is(err, console.ErrQuit):
		// A terminal client leaves at this. A notebook has its own way to.
		reply["payload"] = []dict{{"source": "ask_exit", "keepkernel": false}}
	case err != nil:
		reply = errorContent(errorName(err), console.FormatError(err))
		k.output.send("error", reply)
		reply["status"] = "error"
		if args.StopOnError && !args.Silent {
			k.abortWaiting()
		}
	}
	reply["execution_count"] = k.count.Load()
	return reply, nil
}

// abortWaiting gives up on the cells that were sent before the client could know that one has failed.
func (k *kernel) abortWaiting() {
	// "Run All" sends its cells one by one, and the first may fail before the last has come.
	const inTransit = 50 * time.Millisecond
	time.Sleep(inTransit)
	k.failedAt = time.Now()
}

// errorContent describes an error. Clients show the traceback, so that has the whole text.
func errorContent(name, text string) dict {
	lines := strings.Split(text, "\n")
	return dict{"ename": name, "evalue": lines[0], "traceback": lines}
}

// errorName returns what stands for the class of an exception.
func errorName(err error) string {
	switch err.(type) {
	case *guard.PanicError:
		return "Panic"
	case *guard.ExitError:
		return "Exit"
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, console.ErrAbandoned) {
		return "Interrupted"
	}
	if _, ok := errors.AsType[load.ErrorList](err); ok {
		return "CompileError"
	}
	return "Error"
}
