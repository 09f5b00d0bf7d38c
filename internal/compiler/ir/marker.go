package ir

import (
	"strings"

	"github.com/graftgo/graft/internal/object"
)

// A marker is the key of a support function that does not exist. In guarded code, calls of
// these bracket each operation on a map until a late pass writes them out; see opt/maplock.go.
// That way they are small while functions are inlined, and move no map to the heap.
//
// Each Begin takes a map, and returns the header that the operation is to use in its place.
// Each End takes the map and that header.
const (
	BeginMapRead object.SupportKey = "marker.beginMapRead"
	EndMapRead   object.SupportKey = "marker.endMapRead"

	// These are for one step of an iteration.
	BeginMapStep object.SupportKey = "marker.beginMapStep"
	EndMapStep   object.SupportKey = "marker.endMapStep"

	// The map must not be nil, and nothing between these two may panic.
	BeginMapWrite object.SupportKey = "marker.beginMapWrite"
	EndMapWrite   object.SupportKey = "marker.endMapWrite" // also takes the map's descriptor, and whether each entry is allocated
)

// IsMarker reports whether s is one of those.
func (s *Symbol) IsMarker() bool {
	return s.Kind == object.Support && strings.HasPrefix(s.Name, "marker.")
}
