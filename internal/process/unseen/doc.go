// Package unseen synchronises goroutines without the race detector's knowing.
//
// The detector takes each lock and each atomic update for an order between goroutines. All
// the calls and goroutines of loaded code keep their books under the same few locks. If it saw
// those, it would take one that has ended to come before any that starts later, and miss their races.
//
// Without the detector, each function here does the plain thing, or nothing.
package unseen
