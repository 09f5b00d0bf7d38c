package object

// Only code that is compiled for a debugger calls these. Package lower says when, in debug.go.
const (
	DebugEnter     SupportKey = "debugger.enter"
	DebugDeclare   SupportKey = "debugger.declare"
	DebugStatement SupportKey = "debugger.statement"
)
