package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"stackrun/internal/approval"
	"stackrun/internal/engine"
	"stackrun/internal/hooks"
	"stackrun/internal/preview"
	"stackrun/internal/verb"
	"stackrun/runner/result"
)

// planning is a plan of the whole stack.
type planning struct {
	args    []string
	destroy bool
	jsonDir string
	// record is nil where nobody will approve the plan.
	record *approval.Record
}

func (r *run) plan(ctx context.Context, opts PlanOptions) error {
	p := &planning{args: opts.Args, destroy: opts.Destroy, jsonDir: opts.JSONOutDir}
	if opts.OutDir != "" {
		if err := approval.Reserve(opts.OutDir); err != nil {
			return err
		}
	}
	if err := r.prepare(ctx); err != nil {
		return err
	}
	if p.destroy {
		if err := r.protect(); err != nil {
			return err
		}
		if err := r.checkDependents(ctx); err != nil {
			r.warn("applying this plan would be refused:\n" + err.Error())
		}
	}
	if opts.OutDir == "" {
		p.walk(ctx, r)
		return nil
	}
	p.record = r.newRecord(p.destroy, p.args)
	p.walk(ctx, r)
	err := p.record.Write(opts.OutDir)
	if errors.Is(err, approval.ErrIncomplete) {
		r.warn("no record was saved, because " + r.whyIncomplete(err))
		return nil
	}
	return err
}

func (p *planning) walk(ctx context.Context, r *run) {
	for _, u := range r.selected {
		if p.record != nil && u.excluded != "" {
			p.record.Add(u.name, approval.Planned{Status: result.Excluded}, r.view())
		}
	}
	r.walk(ctx, pass{command: verb.Plan, order: orderFor(p.destroy), work: p.unit, early: p.planAhead})
}

// plannedUnit is all that planning one unit has found.
type plannedUnit struct {
	out       *result.Unit
	evaluated *evaluation
	// workspace is nil where the unit's folder was not made ready.
	workspace *workspace
	// outcome is nil where the engine made no plan.
	outcome preview.Outcome
}

func (p *planning) unit(ctx context.Context, u *unit, out *result.Unit) error {
	if err := p.removeJSON(u); err != nil {
		return err
	}
	hold := u.holdReason(ctx, "")
	found := &plannedUnit{out: out}
	plan := p.planChanges
	if p.destroy {
		plan = p.planDestroy
	}
	err := plan(ctx, u, found)
	defer found.workspace.close()
	if u.run.command == verb.Plan {
		defer u.keep(nil) // no apply follows that could use the plan
	}
	if err != nil {
		return err
	}
	if hold != "" && !p.destroy {
		out.Caveats = append(out.Caveats, "an apply will hold this unit: "+hold)
	}
	if err := p.writeJSON(ctx, u, found); err != nil || p.record == nil {
		return err
	}
	return u.record(ctx, p.record, found, p.args)
}

func (p *planning) planDestroy(ctx context.Context, u *unit, found *plannedUnit) (err error) {
	u.awaitEarlyWork()
	if found.evaluated, err = u.evaluateToDestroy(ctx); errors.Is(err, errEmpty) {
		*found.out = nothingToDestroy
		return nil
	} else if err != nil {
		return err
	}
	return p.runPlan(ctx, u, found, preview.Request{})
}

func (p *planning) planChanges(ctx context.Context, u *unit, found *plannedUnit) error {
	evaluated, err := u.evaluate(ctx, planned)
	if err != nil {
		u.endEarlyWork()
		return err
	}
	found.evaluated = evaluated
	if early := u.claim(); early != nil && !evaluated.settled() {
		early.endPlan()
	}
	u.awaitEarlyWork()
	u.enter(result.PhaseEvaluate)

	if undecided := undecided(evaluated.Unit, verb.Plan); len(undecided) > 0 {
		reason, outputs := evaluated.waitingFor(undecided)
		u.wait(found.out, reason, outputs)
		return nil
	}
	request := preview.Request{Pending: u.pendingUpstream(), FilesRead: evaluated.FilesRead}
	request.Inputs, request.Causes = u.changes(ctx, evaluated)
	causes := slices.Clone(request.Causes)
	for _, input := range request.Inputs {
		causes = append(causes, input.Causes...)
	}
	switch causes = sortedOutputs(causes); {
	case len(causes) > 0 && u.run.handsOver(evaluated.Unit):
		u.wait(found.out, "for "+listOutputs(causes)+", since terragrunt runs this unit and cannot preview it", causes)
		return nil
	case len(causes) == 0 && u.unaffected(ctx, evaluated, len(request.Pending) > 0):
		*found.out = notAffected
		return nil
	}
	return p.runPlan(ctx, u, found, request)
}

func (p *planning) runPlan(ctx context.Context, u *unit, found *plannedUnit, request preview.Request) error {
	w, err := u.openWorkspace(ctx, found.evaluated.Unit, inTurn(verb.Plan))
	if err != nil {
		return err
	}
	found.workspace = w
	return w.around(ctx, found.out, func() error {
		// Hooks may have written the var files, so the arguments are worked out after them.
		args := w.planArgs(p.args, p.destroy)
		outFile, wantsFile := args.Last("out")
		args = args.Without("out")
		if p.destroy && w.nothingToDestroy(ctx) && !wantsFile {
			*found.out = nothingToDestroy
			return nil
		}
		basis := w.basis(found.evaluated, args)
		request.Earlier = u.takeKept(basis)
		outcome, err := w.plan(ctx, request, args)
		if err != nil {
			return err
		}
		found.outcome = outcome
		oldSecrets := u.run.hideOutputs(outcome.Summary())
		u.show(outcome, found.out)
		u.announce(outcome.Summary(), oldSecrets)
		w.warnOfUnorderedStateReads(found.out)
		for _, hook := range hooks.Preceding(w.config, verb.Plan) {
			if !hook.Origin.Known() {
				found.out.Caveats = append(found.out.Caveats, fmt.Sprintf("the plan lacks whatever hook %q would do, since that could not be run yet", hook.Name))
			}
		}

		plan, isReal := outcome.(*preview.Real)
		if isReal {
			u.keep(&keptPlan{plan: plan, basis: basis})
		}
		switch {
		case !wantsFile:
			return nil
		case !isReal:
			return w.refusePlanFile(outFile, *found.out)
		}
		return w.copyPlanFile(plan.Saved, outFile)
	})
}

// plan runs the engine's plan. The request needs only what concerns upstream.
func (w *workspace) plan(ctx context.Context, request preview.Request, args engine.Args) (preview.Outcome, error) {
	w.enter(result.PhasePlan)
	request.Unit, request.Engine, request.Tree, request.Args = w.unit.name, w.engine, w.tree, args.Words()
	request.StateOwner, request.UserFile = w.stateOwner, w.unit.userFile
	if w.handedOver {
		request.Pending = nil
	}
	return preview.Plan(ctx, request)
}

// realPlan plans on the workspace's inputs, with nothing pending upstream.
func (w *workspace) realPlan(ctx context.Context, args engine.Args) (*preview.Real, error) {
	outcome, err := w.plan(ctx, preview.Request{}, args)
	if err != nil {
		return nil, err
	}
	plan, ok := outcome.(*preview.Real)
	if !ok {
		return nil, fmt.Errorf("no plan on real inputs could be made: %s", outcome.Summary().Reason)
	}
	return plan, nil
}

// show sends a plan's diff and puts its findings into the unit's outcome.
func (u *unit) show(outcome preview.Outcome, out *result.Unit) {
	summary := outcome.Summary()
	u.run.events.text(u.name, result.Diff, u.withUserFiles(strings.Join(summary.Diff, "\n")))
	*out = result.Unit{
		Status: result.Preview, Reason: summary.Reason, Changes: summary.Changes, ChangedOutputs: summary.ChangedOutputs,
		Causes: summary.Causes, HeldReads: summary.HeldReads, Caveats: slices.Clone(summary.Caveats),
	}
	switch outcome := outcome.(type) {
	case *preview.Waiting:
		out.Status, out.WaitingOn = result.Waiting, outcome.On
	case *preview.Real:
		if out.Status = result.Planned; !outcome.Changed {
			out.Status = result.Unchanged
		}
	}
}
