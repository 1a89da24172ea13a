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
	u := w.unit
	now := w.basis(e, args)
	if plan := u.takeKept(now); plan != nil {
		hooked := w.run.hookStarted.Load() > plan.Saved.Plan().Started.UnixNano()
		readsMoved := (preview.ReadsObjects(w.tree) || len(plan.Caveats) > 0 || !now.allFiles) && u.upstreamApplied()
		if time.Since(plan.Saved.Plan().Started) < freshFor && plan.Saved.Plan().Written() && !hooked && !readsMoved && !w.handedOver {
			return plan, nil
		}
		plan.Saved.Plan().Close()
	}
	plan, err := w.realPlan(ctx, args)
	if err == nil {
		w.run.hideOutputs(plan.Summary())
	}
	return plan, err
}
