package guard

import (
	"fmt"

	"github.com/graftgo/graft/internal/process/goabi"
)

// An instance's name starts the text of its errors, and labels its work in profiles.

// labelKey is the key of that label.
const labelKey = "graft"

// Named returns err with a name before its text. Either may be unset.
func Named(name string, err error) error {
	if name == "" || err == nil {
		return err
	}
	// These two keep their types, for hosts that switch on them. Others may have them, so they are copied.
	switch err := err.(type) {
	case *PanicError:
		named := *err
		named.prefix = name + ": "
		return &named
	case *ExitError:
		return &ExitError{Code: err.Code, prefix: name + ": "}
	}
	return fmt.Errorf("%s: %w", name, err)
}

// Name returns the instance's name, which may be empty.
func (in *Instance) Name() string { return in.env.name }

// noteCulprit is called where the task fails. The engine's Do is not told which
// instance it calls, so that is taken to be the one whose code is running.
func (t *task) noteCulprit() {
	if t.instance == nil && t.name == t.env.name {
		if in := Caller(); in != Shared {
			t.name = in.Name()
		}
	}
}

// label gives the calling goroutine the environment's name, beside the labels that it has.
// It returns those.
func (env *environment) label() *goabi.Labels {
	outer := goabi.CurrentLabels()
	if outer == nil {
		goabi.SetLabels(env.labels)
	} else {
		goabi.SetLabels(outer.With(labelKey, env.name))
	}
	return outer
}
