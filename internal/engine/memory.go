package engine

import "stackrun/internal/proc"

// usingSpareMemory has the engine and its providers, which are Go programs, collect garbage half as
// often: their heaps grow by up to a half, and they need less CPU. It is only for commands that change
// nothing, since an apply that is killed for lack of memory loses state.
func (e Engine) usingSpareMemory() Engine {
	if e.Env["GOGC"] == "" && e.SpareMemory != nil && e.SpareMemory() {
		e.Env = e.Env.With(proc.Env{"GOGC": "200"})
	}
	return e
}
