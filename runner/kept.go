package runner

import (
	"context"
	"time"

	"stackrun/internal/engine"
	"stackrun/internal/preview"
)

// keptPlan is a real plan with what it was made on.
type keptPlan struct {
	plan  *preview.Real
	basis basis
}

// keep replaces the unit's kept plan, and removes the files of the one before.
func (u *unit) keep(plan *keptPlan) {
	if u.kept != nil {
		u.kept.plan.Saved.Plan().Close()
	}
	u.kept = plan
}

// takeKept hands over the kept plan if it was made on the same basis.
func (u *unit) takeKept(now basis) *preview.Real {
	kept := u.kept
	if kept == nil || !kept.basis.equal(now) {
		u.keep(nil)
		return nil
	}
	u.kept = nil
	return kept.plan
}

// freshFor is how long a plan of this run stands in for a new one.
const freshFor = time.Minute

// freshPlan returns the plan that was reviewed if nothing can have made it stale, else a new one.
func (w *workspace) freshPlan(ctx context.Context, e *evaluation, args engine.Args) (*preview.Real, error) {
	if plan := w.takeIfFresh(e, args); plan != nil {
		return plan, nil
	}
	plan, err := w.realPlan(ctx, args)
	if err == nil {
		w.run.hideOutputs(plan.Summary())
	}
	return plan, err
}

func (w *workspace) takeIfFresh(e *evaluation, args engine.Args) *preview.Real {
	u := w.unit
	if u.kept == nil {
		return nil // a basis may cost a search of folders
	}
	now := w.basis(e, args)
	plan := u.takeKept(now)
	if plan == nil {
		return nil
	}
	file := plan.Saved.Plan()
	hooked := w.run.hookStarted.Load() > file.Started.UnixNano()
	readsMoved := (preview.ReadsObjects(w.tree) || len(plan.Caveats) > 0 || !now.allFiles) && u.upstreamApplied()
	if time.Since(file.Started) < freshFor && file.Written() && !hooked && !readsMoved && !w.handedOver {
		return plan
	}
	file.Close()
	return nil
}
