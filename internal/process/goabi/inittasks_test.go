package goabi

import (
	"reflect"
	"testing"

	"github.com/graftgo/graft/internal/process/goabi/inittask"
)

func TestInitTasksAgreeWithTheSource(t *testing.T) {
	readSource(t).checkFields("runtime.initTask", reflect.TypeFor[inittask.Task](), 0)
}
