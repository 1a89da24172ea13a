package engine

import "stackrun/internal/proc"

// SpareGCPercent is the GOGC at which an engine and its providers, which are Go programs, collect
// garbage half as often: their heaps grow by up to a half, and they need less CPU.
const SpareGCPercent = "200"

// usingSpareMemory is only for commands that change nothing, since an apply that is killed for lack
// of memory loses state.
func (e Engine) usingSpareMemory() Engine {
	if e.Env["GOGC"] == "" && e.SpareMemory != nil && e.SpareMemory() {
		e.Env = e.Env.With(proc.Env{"GOGC": SpareGCPercent})
	}
	return e
}
