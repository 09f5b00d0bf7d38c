package goabi

import (
	"testing"

	"github.com/graftgo/graft/internal/object/abi"
)

func TestMapLayoutAgreesWithTheSource(t *testing.T) {
	s := readSource(t)
	const pkg = "internal/runtime/maps."
	m, table, groups := s.offsets(pkg+"Map"), s.offsets(pkg+"table"), s.offsets(pkg+"groupsReference")
	for what, pair := range map[string][2]int64{
		"MapTypeHasher":    {abi.MapTypeHasher, s.offsets("internal/abi.MapType")["hasher"]},
		"MapTables":        {abi.MapTables, m["dirlen"]},
		"MapGlobalShift":   {abi.MapGlobalShift, m["globalshift"]},
		"MapWritingFlag":   {abi.MapWritingFlag, m["writing"]},
		"MapHasTombstones": {abi.MapHasTombstones, m["tombstonepossible"]},
		"TableUsed":        {abi.TableUsed, table["used"]},
		"TableGrowthLeft":  {abi.TableGrowthLeft, table["growthleft"]},
		"TableGroups":      {abi.TableGroups, table["groups"] + groups["data"]},
		"TableLengthMask":  {abi.TableLengthMask, table["groups"] + groups["lengthmask"]},

		"the size of table.used":       {2, sizes.Sizeof(s.typeOf(pkg + "table:used"))},
		"the size of table.growthLeft": {2, sizes.Sizeof(s.typeOf(pkg + "table:growthLeft"))},
	} {
		if pair[0] != pair[1] {
			t.Errorf("%s is %d, not %d", what, pair[1], pair[0])
		}
	}
	s.checkConstant(pkg+"ctrlEmpty", abi.SlotEmpty)
	s.checkConstant(pkg+"ctrlDeleted", abi.SlotDeleted)
}
