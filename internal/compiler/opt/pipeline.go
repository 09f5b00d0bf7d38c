package opt

// A Stage is a part of the pipeline that the driver, package compile, starts as a
// whole. Between stages it works on other functions.
type Stage uint8

const (
	Lower Stage = iota
	SSA
	Early
	Recursion
	Escape
	Late
	Regalloc
	Emit
)

// pipeline is all that happens to a function, in order.
//
// Each pass says which properties it needs, which it keeps true, and which it makes
// true. Any other is taken to be lost. TestPipelineOrder checks that each need is met
// on every path through the table, whichever optional passes are off.
//
// A pass's name is the one by which users know it in GRAFTDEBUG. A row without a
// function belongs to the package of that name, and the driver calls it.
var pipeline = [...]step{
	Lower: &pass{name: "lower", makes: highLevel &^ ssaForm},

	// This resolves the calls that can be resolved without looking into other
	// functions. The driver then takes the callees as far as Escape.
	SSA: sequence{
		&pass{name: "ssa", fn: (*Job).buildSSA, keeps: all, makes: ssaForm},
		simplify,
	},

	Early: sequence{
		// Each of these makes work for the others: an inlined closure leaves captured
		// variables to promote, and a promoted variable may hold a function to inline.
		roundRobin{
			ifChanged{&pass{name: "inline", fn: (*Job).inline, optional: true, needs: highLevel, keeps: highLevel}, simplify},
			ifChanged{&pass{name: "promote", fn: (*Job).sroa, optional: true, needs: highLevel, keeps: highLevel}, simplify},
			ifChanged{&pass{name: "thread", fn: (*Job).threadJumps, optional: true, needs: editable, keeps: all &^ guarded}, simplify},
		},
		ifChanged{&pass{name: "lend", fn: (*Job).lendStrings, optional: true, needs: highLevel, keeps: highLevel}, simplify},
		// What is too large to inline leaves this to Late, which runs in parallel.
		when{(*Job).mayBecomeInlinable, firstRemoveRedundancy},
	},

	// The driver has searched the call graph again, for the calls that Early resolved.
	Recursion: when{(*Job).isRecursive, ifChanged{
		&pass{name: "recurse", fn: (*Job).inlineRecursion, optional: true, needs: highLevel, keeps: highLevel},
		sequence{simplify, removeRedundancy},
	}},

	Escape: &pass{name: "escape", needs: highLevel, keeps: all, makes: escapesKnown | recursionKnown},

	// From here on nothing depends on another function, so any goroutine can do it.
	Late: sequence{
		&pass{name: "cycles", fn: (*Job).findCycles, needs: recursionKnown, keeps: all, makes: cyclesKnown},
		firstRemoveRedundancy,
		ifChanged{
			&pass{name: "place", fn: (*Job).placeObjects, needs: abstractObjects | escapesKnown, keeps: all &^ (abstractObjects | barriersAdded), makes: objectsPlaced},
			simplify,
		},
		ifChanged{
			&pass{name: "peel", fn: (*Job).peelLoops, optional: true, needs: aliasable | objectsPlaced, keeps: all &^ guarded},
			sequence{simplify, removeRedundancy},
		},
		ifChanged{
			&pass{name: "prove", fn: (*Job).prove, optional: true, needs: editable, keeps: all},
			simplify,
		},
		&pass{name: "sets", fn: (*Job).mergeTests, optional: true, needs: editable, keeps: all},
		&pass{name: "divide", fn: (*Job).divideByConstants, optional: true, needs: editable, keeps: all},
		&pass{name: "select", fn: (*Job).branchelim, optional: true, needs: editable, keeps: all},
		&pass{name: "meter", fn: (*Job).addMeters, needs: editable | objectsPlaced | abstractCalls, keeps: all, makes: metered},
		&pass{name: "texts", fn: (*Job).reportTexts, needs: editable | abstractCalls, keeps: all},
		&pass{name: "maps", fn: (*Job).lockMaps, needs: editable | objectsPlaced | abstractCalls | metered, keeps: all, makes: mapsLocked},
		&pass{name: "guard", fn: (*Job).addGuards, needs: editable | cyclesKnown, keeps: all, makes: guarded},
		&pass{name: "race", fn: (*Job).showFrames, needs: editable | abstractCalls, keeps: all},
		&pass{name: "abi", fn: (*Job).expandCalls, needs: editable | abstractCalls, keeps: all &^ (abstractCalls | barriersAdded), makes: callsExpanded},
		ifChanged{&pass{name: "promote", fn: (*Job).sroa, optional: true, needs: editable | plainAddresses, keeps: all}, simplify},
		fold,
		cse,
		&pass{name: "combine", fn: (*Job).combineAccesses, optional: true, needs: editable | plainAddresses, keeps: all},
		&pass{name: "fuse", fn: (*Job).fuseMultiplyAdd, needs: editable, keeps: all, makes: fused},
		&pass{name: "store", fn: (*Job).deadstore, optional: true, needs: editable | plainAddresses | objectsPlaced, keeps: all},
		&pass{name: "barrier", fn: (*Job).addWriteBarriers, needs: editable | plainAddresses | objectsPlaced | callsExpanded, keeps: all, makes: barriersAdded},
		&pass{name: "address", fn: (*Job).addressingModes, optional: true, needs: editable | plainAddresses, keeps: all &^ plainAddresses},
		deadcode,
		&pass{name: "evict", fn: (*Job).evict, needs: editable | callsExpanded, keeps: all},
		&pass{name: "fault", fn: (*Job).lowerNilChecks, needs: editable, keeps: all &^ explicitNilChecks, makes: nilChecksLowered},
		&pass{name: "sink", fn: (*Job).sink, optional: true, needs: ssaForm | nilChecksLowered, keeps: all},
		simplifyCFG,
		&pass{name: "chain", fn: (*Job).chainCarries, needs: nilChecksLowered | barriersAdded, keeps: all, makes: carriesChained},
	},

	Regalloc: &pass{name: "regalloc", needs: ssaForm | objectsPlaced | callsExpanded, keeps: all, makes: registersAllocated},
	Emit:     &pass{name: "emit", needs: registersAllocated | guarded | metered | mapsLocked | fused | barriersAdded | nilChecksLowered | carriesChained},
}

// The passes that the table has in more than one place.
var (
	simplifyCFG  = &pass{name: "clean", fn: (*Job).simplifyCFG, needs: ssaForm, keeps: all}
	deadcode     = &pass{name: "dead", fn: (*Job).deadcode, needs: editable, keeps: all}
	fold         = &pass{name: "fold", fn: (*Job).fold, optional: true, needs: editable | plainAddresses, keeps: all &^ recursionKnown}
	cse          = &pass{name: "number", fn: (*Job).cse, optional: true, needs: editable, keeps: all}
	forwardLoads = &pass{name: "forward", fn: (*Job).forwardLoads, optional: true, needs: aliasable, keeps: all}
)

// The groups of passes that the table has in more than one place.
var (
	// simplify folds values and branches until neither makes more of the other.
	simplify = sequence{
		simplifyCFG,
		repeat{fold, stopIfUnchanged{simplifyCFG}},
		deadcode,
	}

	// removeRedundancy removes the computations and loads that repeat earlier ones.
	// Merging two addresses may show that two loads are equal, and the other way round.
	removeRedundancy = sequence{
		cse,
		repeat{stopIfUnchanged{forwardLoads}, simplify, stopIfUnchanged{cse}},
	}
	firstRemoveRedundancy = once{removeRedundancy}
)

// A property is something that is true of a function for a part of the pipeline,
// or a set of such things.
type property uint32

const (
	// No Get or Set remains, and between passes no block has a Copy or a Nop.
	ssaForm property = 1 << iota

	// These four are true after lowering, each until a late pass gives it up.
	abstractObjects   // an object is an Alloc, a Closure or a Box, wherever it will live
	abstractCalls     // a call or a return has all its pieces as arguments, even those passed in memory
	plainAddresses    // no address is Indexed, so a base and an offset describe each access
	explicitNilChecks // each nil check is a value of its own, so other values may move or go

	// These are what analyses have found.
	escapesKnown   // each object has its final Placement
	recursionKnown // Job.Recursive takes each static call into account
	cyclesKnown    // Job.cyclic is set

	// These are what the back end relies on.
	objectsPlaced      // each object is a slot of the frame or a call of the allocator
	guarded            // guarded code polls on entry and in each loop, and checks its depth if it must
	metered            // guarded code accounts for what it allocates
	mapsLocked         // no marker remains, and guarded code takes the locks of maps
	callsExpanded      // what is passed in memory is loaded and stored explicitly
	fused              // multiplications and additions are rounded as gc rounds them
	barriersAdded      // each write of a pointer that needs a write barrier has one
	nilChecksLowered   // nil checks are in the form that the target needs
	carriesChained     // each carry is read from the flag that its addition has left
	registersAllocated // each value has its registers, and the frame its layout
)

const (
	all = ^property(0)

	// editable is what any pass needs that adds, moves or removes values.
	editable = ssaForm | explicitNilChecks
	// aliasable is what a pass needs that asks mayOverwrite. That function does not
	// know that every call overwrites the memory in which arguments are passed.
	aliasable = editable | plainAddresses | abstractCalls
	// highLevel is the form in which one function can be inlined into another.
	highLevel = aliasable | abstractObjects
)
