//go:build !unix && !windows

package load

import "time"

// processorTime is never called here: no engine starts on these platforms.
func processorTime() time.Duration { return 0 }
