//go:build !linux

package watch

// An orphanage does nothing here: only Linux lets a process take over those that its child has left.
type orphanage struct{}

func newOrphanage() *orphanage { return new(orphanage) }

func (*orphanage) clear() {}
