package standin

import (
	"time"

	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/guard"
)

func init() { OnLoad(registerTime) }

func registerTime() {
	Register(guard.Funcs{
		"time.NewTicker": Opener(tickers, time.NewTicker),
		"time.Tick":      guard.Bound(bindTick),

		"time.Now":          zones.Bind(func(z *zone) any { return z.now }),
		"time.Unix":         zones.Bind(func(z *zone) any { return z.unix }),
		"time.UnixMilli":    zones.Bind(func(z *zone) any { return z.unixMilli }),
		"time.UnixMicro":    zones.Bind(func(z *zone) any { return z.unixMicro }),
		"(time.Time).Local": zones.Bind(func(z *zone) any { return z.toLocal }),
	})
}

var tickers = &guard.Resource[*time.Ticker]{Close: (*time.Ticker).Stop}

func bindTick(in *guard.Instance) any {
	return func(d time.Duration) <-chan time.Time {
		if d <= 0 {
			return nil
		}
		ticker := time.NewTicker(d) // Its channel keeps it alive.
		tickers.Own(in, ticker)
		return ticker.C
	}
}

// A zone makes times in an instance's time.Local, to which programs often assign time.UTC.
type zone struct {
	local   **time.Location
	initial *time.Location
}

var zones = guard.NewLocal(func(in *guard.Instance) *zone {
	return &zone{local: guard.Variable(in, "time.Local", &time.Local), initial: time.Local}
})

// adjust returns t, which is in the host's zone, in the instance's.
func (z *zone) adjust(t time.Time) time.Time {
	if *z.local == z.initial {
		return t
	}
	return goabi.InLocation(t, *z.local)
}

func (z *zone) now() time.Time                 { return z.adjust(time.Now()) }
func (z *zone) unix(sec, nsec int64) time.Time { return z.adjust(time.Unix(sec, nsec)) }
func (z *zone) unixMilli(msec int64) time.Time { return z.adjust(time.UnixMilli(msec)) }
func (z *zone) unixMicro(usec int64) time.Time { return z.adjust(time.UnixMicro(usec)) }
func (z *zone) toLocal(t time.Time) time.Time  { return z.adjust(t.Local()) }
