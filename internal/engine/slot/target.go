package slot

import (
	"fmt"
	"os"
	"strings"

	"github.com/graftgo/graft/internal/engine/cache"
	"github.com/graftgo/graft/internal/source/goenv"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/source/srcfs"
)

// ForTarget returns the slot for what the command makes of a target that it loads with cfg,
// or nil. Use says what that is, such as a program with guards, or a package's tests. The
// key must spell out all that the code depends on, other than files and this executable.
func ForTarget(c cache.Cache, use string, cfg *load.Config, env goenv.Env, target load.Target) *Slot {
	m := cfg.Modules
	var settings strings.Builder
	fmt.Fprintf(&settings, "use %q\n", use)
	fmt.Fprintf(&settings, "target %q %q %q %q\n", target.From, target.Import, target.Files, target.WorkDir)
	fmt.Fprintf(&settings, "version %q text %q\n", target.Version, target.Text)
	fmt.Fprintf(&settings, "tags %q %q\n", cfg.Tags, goenv.ToolTags())
	fmt.Fprintf(&settings, "modules %q %q %q %q %q\n", m.Mod, m.ModFile, m.Overlay, m.Work, env.GOMODCACHE)
	fmt.Fprintf(&settings, "ldflags %q\n", cfg.Linker.Flags)
	fmt.Fprintf(&settings, "temporary %q\n", os.TempDir()) // a go.mod there is ignored
	for setting := range strings.SplitSeq(os.Getenv("GODEBUG"), ",") {
		if strings.HasPrefix(setting, "gotypesalias=") { // which go/types reads
			fmt.Fprintln(&settings, setting)
		}
	}
	key, err := cache.NewKey("slot\n" + settings.String())
	if err != nil {
		return nil
	}
	return &Slot{cache: c, key: key, tree: srcfs.OS(m.Overlay), journal: srcfs.Journal{ModuleCache: env.GOMODCACHE}}
}
