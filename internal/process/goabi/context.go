package goabi

import (
	"context"
	"reflect"
)

// IsSelfContained reports whether ctx is of a type of package context that answers Done
// and Err without asking a parent: a root, or one that can be cancelled or has a deadline.
func IsSelfContained(ctx context.Context) bool {
	switch reflect.TypeOf(ctx).String() {
	case "*context.cancelCtx", "*context.timerCtx", "context.backgroundCtx", "context.todoCtx":
		return true
	}
	return false
}
