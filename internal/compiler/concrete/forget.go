package concrete

import "go/types"

// ForgetSource empties the caches that would keep pkg alive. What they lack is worked out again.
func (u *Universe) ForgetSource(pkg *types.Package) {
	u.emptyEnv.converted = nil
	delete(u.localTypes, pkg)
}
