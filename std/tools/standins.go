package tools

// Guarded code gets these in place of the functions that would change the host.
import _ "github.com/graftgo/graft/internal/process/standin/tools"
