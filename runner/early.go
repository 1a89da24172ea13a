package runner

import (
	"context"
	"slices"
	"time"

	"stackrun/internal/hooks"
	"stackrun/internal/verb"
	"stackrun/runner/result"
)

// earlyFunc does a part of a unit's work ahead of its turn. It reports nothing: what fails here is
// done again, and reported, in the turn. planCtx ends when a plan is no longer wanted.
type earlyFunc func(ctx, planCtx context.Context, u *unit)

// earlyWork is work that is done for a unit ahead of its turn.
type earlyWork struct {
	cancel context.CancelFunc
	done   chan struct{}
	// endPlan ends the work if it has come to its plan, the only part that is worth cutting short,
	// and otherwise keeps it from getting there.
	endPlan context.CancelFunc
	// ended may be read once done is closed.
	began, ended time.Time
}

func (u *unit) workAhead(ctx context.Context, work earlyFunc) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	planCtx, endPlan := context.WithCancel(ctx)
	defer endPlan()
	early := &earlyWork{cancel: cancel, endPlan: endPlan, done: make(chan struct{}), began: time.Now()}
	defer close(early.done)
	u.mu.Lock()
	late := u.begun
	if !late {
		u.early = early
	}
	u.mu.Unlock()
	if !late {
		work(ctx, planCtx, u)
		u.enter(idle)
		early.ended = time.Now()
	}
}

// workedBefore returns how long the unit's early work, which must have ended, ran before its turn.
func (u *unit) workedBefore(turn time.Time) time.Duration {
	early := u.claim()
	if early == nil {
		return 0
	}
	return max(0, min(early.ended.Sub(early.began), turn.Sub(early.began)))
}

// claim keeps early work from starting from now on, and returns any that has started.
func (u *unit) claim() *earlyWork {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.begun = true
	return u.early
}

func (u *unit) awaitEarlyWork() {
	if early := u.claim(); early != nil {
		<-early.done
	}
}

func (u *unit) endEarlyWork() {
	if early := u.claim(); early != nil {
		early.cancel()
		<-early.done
	}
}

// mayWorkAhead is false where working ahead could be noticed: hooks run in the unit's turn and no
// sooner, and an ancestor's hook may write what this unit reads.
func (u *unit) mayWorkAhead() bool {
	return u.unprepared == nil && !u.run.handsOver(u.outline) && !hooks.Any(u.outline) &&
		!u.onlyIfAffected &&
		!slices.ContainsFunc(u.ancestors(), func(ancestor *unit) bool {
			return ancestor.outline != nil && hooks.Any(ancestor.outline)
		})
}

// initAhead initialises a unit whose folder can be made ready without any outputs.
func initAhead(ctx, _ context.Context, u *unit) {
	if !u.mayWorkAhead() || len(undecided(u.outline, verb.Init)) > 0 {
		return
	}
	w, err := u.openWorkspace(ctx, u.outline, aheadOfTurn(u.run.command))
	if err != nil {
		return
	}
	defer w.close()
	if knowsInitVariables(w.config, w.tree) {
		_ = w.ensureInit(ctx)
	}
}

func (p *planning) planAhead(ctx, planCtx context.Context, u *unit) {
	initAhead(ctx, planCtx, u)
	if !u.run.schedule.earlyPlans || p.destroy || !u.mayWorkAhead() || planCtx.Err() != nil {
		return
	}
	u.enter(result.PhaseEvaluate)
	evaluated, err := u.evaluate(ctx, plannedSoFar)
	if err != nil || !evaluated.settled() {
		return
	}
	w, err := u.openWorkspace(ctx, evaluated.Unit, aheadOfTurn(verb.Plan))
	if err != nil {
		return
	}
	defer w.close()
	if w.ensureInit(ctx) != nil {
		return
	}
	args := w.planArgs(p.args, false).Without("out")
	if _, writesFile := args.Last("generate-config-out"); writesFile || args.On("lock") {
		return
	}
	basis := w.basis(evaluated, args)
	if !basis.allFiles && slices.ContainsFunc(u.ancestors(), (*unit).writesWhilePlanning) {
		return
	}
	if plan, err := w.realPlan(planCtx, args.With("-lock=false")); err == nil {
		u.keep(&keptPlan{plan: plan, basis: basis})
	}
}

func (u *unit) writesWhilePlanning() bool {
	module := u.state.module.Load()
	return u.selected && u.excluded == "" && (module == nil || module.tree.WritesWhilePlanning())
}
