package descriptor

import (
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/wire"
	"github.com/graftgo/graft/internal/process/goabi"
)

// A Plan says which types of an object need descriptors. It has no address in it.
//
// For a program that will be alone in its process, it also does most of the work. No
// loaded type can exist there before, so all of those are written in advance, as a draft.
// Their recipes, which are most, are then needed no more. Other programs do without a
// draft, as theirs would repeat every name at each reload.
type Plan struct {
	wanted []object.TypeID // what is to be looked for, and made if it is missing

	// The rest is unset without a draft.
	count   int             // of the object's types
	kept    []object.TypeID // the number of each recipe that the object still has
	draft   goabi.Draft
	drafted []outline // of each descriptor in it
}

// NewPlan returns the plan for an object that uses the wanted types directly.
func NewPlan(wanted []object.TypeID) Plan { return Plan{wanted: wanted} }

// NewSolePlan is NewPlan for the only object of its process, which has the given recipes.
// It also returns those that the object is to keep.
func NewSolePlan(wanted []object.TypeID, recipes []object.Type) (Plan, []object.Type) {
	plan := Plan{count: len(recipes)}
	recipe := func(id object.TypeID) *object.Type { return &recipes[id-1] }

	// The loaded types that can be reached are drafted. Any other that they mention is wanted.
	reached := make([]bool, len(recipes)+1)
	var loaded []object.TypeID
	reach := func(id object.TypeID) {
		switch {
		case reached[id]:
		case recipe(id).Loaded:
			loaded = append(loaded, id)
		default:
			plan.wanted = append(plan.wanted, id)
		}
		reached[id] = true
	}
	for _, id := range wanted {
		reach(id)
	}
	for i := 0; i < len(loaded); i++ { // Each may lead to more.
		t := recipe(loaded[i])
		eachMentioned(t, reach)
		// Reflect can make a pointer type on demand, unless that has methods.
		if t.Pointer != 0 && len(recipe(t.Pointer).Methods) > 0 {
			reach(t.Pointer)
		}
	}

	specs := make([]goabi.TypeSpec, len(loaded))
	plan.drafted = make([]outline, len(loaded))
	for i, id := range loaded {
		t := recipe(id)
		specs[i].Type = t
		if reached[t.Pointer] {
			specs[i].Pointer = t.Pointer
		}
		plan.drafted[i] = outlineOf(id, t)
	}
	plan.draft = goabi.NewDraft(specs)

	var kept []object.Type
	for i := range recipes {
		if !recipes[i].Loaded {
			kept = append(kept, recipes[i])
			plan.kept = append(plan.kept, object.TypeID(i+1))
		}
	}
	return plan, kept
}

// entries returns an entry for each type of the object, which has the given recipes.
// That of a type which is in the draft, or is not needed, has no recipe.
func (plan *Plan) entries(recipes []object.Type) []entry {
	entries := make([]entry, max(plan.count, len(recipes)))
	for i := range recipes {
		at := i
		if plan.kept != nil {
			at = int(plan.kept[i]) - 1
		}
		entries[at].Type = &recipes[i]
	}
	return entries
}

// placeDraft makes the types of a plan's draft. All others that they mention have descriptors.
func (b *builder) placeDraft(plan *Plan) {
	if len(plan.drafted) == 0 {
		return
	}
	plan.draft.Place(b.parts(), func(i int, desc *goabi.Type) { b.entry(plan.drafted[i].id).desc = desc })
	b.complete(plan.drafted)
}

// TransferPlan transfers a plan.
func TransferPlan(s *wire.Stream, plan *Plan) {
	wire.Array(s, &plan.wanted)
	wire.Number(s, &plan.count)
	wire.Array(s, &plan.kept)
	wire.Array(s, &plan.draft.Words)
	wire.Array(s, &plan.draft.Offsets)
	for i := range plan.draft.Refs {
		wire.Array(s, &plan.draft.Refs[i])
	}
	wire.Array(s, &plan.drafted)
}
