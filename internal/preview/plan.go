package preview

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"stackrun/internal/tfmod"
	"stackrun/internal/words"
	"stackrun/stack/addr"
)

// maxAttempts bounds the plans of one unit. Two suffice unless a read fails, and more than three
// are needed only where each failed read hides the next.
const maxAttempts = 6

// planner holds what has been decided for one unit.
type planner struct {
	Request
	// objects are those of every Pending.
	objects []object
	// changed holds the inputs that reach the module, and unknown the names of those with an unknown.
	changed map[string]Input
	unknown []string
	// claimed names the unknown inputs that are taken to be not null.
	claimed  map[string]bool
	holds    map[tfmod.Symbol]*hold
	standIns map[string]cty.Value
	caveats  []string

	evaluated *tfmod.Scope
	data      map[string]tfmod.Symbol
}

// Plan plans the unit. If the engine fails, the error is an [*engine.CommandError] whose text and
// diagnostics name the module's own files, relative to Engine.Dir, and quote their own lines.
func Plan(ctx context.Context, req Request) (Outcome, error) {
	p := newPlanner(req)
	defer func() {
		if p.Earlier != nil {
			p.Earlier.Saved.Plan().Close()
		}
	}()
	p.holdRemoteStates(nil)
	if waits := p.earlyWaits(); len(waits) > 0 {
		return p.waiting(ctx, &attempt{}, waits)
	}
	p.holdPlainReads()
	p.claimWhereItHelps(p.uncertainBlocks())
	a, err := p.settle(ctx)
	if err != nil {
		return nil, err
	}
	outcome, err := p.conclude(ctx, a)
	if _, kept := outcome.(*Real); !kept {
		a.close()
	}
	return outcome, err
}

func newPlanner(req Request) *planner {
	p := &planner{
		Request: req, changed: map[string]Input{}, claimed: map[string]bool{},
		holds: map[tfmod.Symbol]*hold{}, standIns: map[string]cty.Value{},
	}
	for _, upstream := range req.Pending {
		p.objects = append(p.objects, upstream.objects...)
	}
	if len(req.Inputs) == 0 {
		return p
	}
	overridden, _ := req.Tree.Overrides(req.Args, req.Engine.Env) // the engine reports a bad var file
	for _, name := range slices.Sorted(maps.Keys(req.Inputs)) {
		input := req.Inputs[name]
		if _, lost := overridden[name]; lost || req.Tree.Root.Variables[name] == nil {
			continue
		}
		p.changed[name] = input
		if !input.Value.IsWhollyKnown() {
			p.unknown = append(p.unknown, name)
		}
	}
	return p
}

// settle plans until nothing more needs holding back or claiming.
func (p *planner) settle(ctx context.Context) (*attempt, error) {
	mayClaim := true
	for n := 1; ; n++ {
		a, err := p.attempt(ctx)
		if err != nil {
			return nil, err
		}
		p.caveats = nil
		again := a.state != nil && p.holdRemoteStates(a.state)
		again = p.holdReads(a) || again
		if mayClaim && p.claimMayHaveFailed(a) {
			clear(p.claimed)
			p.evaluated, mayClaim, again = nil, false, true
		} else if mayClaim {
			again = p.claimWhereItHelps(p.blocksAwaitingValues(a)) || again
		}
		if !again {
			return a, nil
		}
		a.close()
		if n == maxAttempts {
			return nil, fmt.Errorf("after %d plans, more reads still turn up that must wait for upstream: apply the upstream units first", n)
		}
	}
}

func (p *planner) conclude(ctx context.Context, a *attempt) (Outcome, error) {
	waits := p.providerWaits()
	failed := false
	for _, d := range a.errors() {
		w, ok := p.waitBehind(d)
		waits, failed = append(waits, w), failed || !ok
	}
	if a.failure != nil && (failed || len(waits) == 0 || !a.written() && len(a.errors()) == 0) {
		return nil, p.explain(a.failure)
	}
	p.noteSearches(a)
	if len(waits) > 0 {
		return p.waiting(ctx, a, waits)
	}
	res, err := p.result(ctx, a, false)
	if err != nil {
		return nil, err
	}
	if a.saved != nil {
		return &Real{Result: res, Saved: *a.saved, state: a.state}, nil
	}
	res.Reason = p.previewReason(res)
	return &Preview{Result: res}, nil
}

// scope evaluates the module on what the next attempt will be given.
func (p *planner) scope() *tfmod.Scope {
	if p.evaluated == nil {
		p.evaluated = p.evaluate(nil)
	}
	return p.evaluated
}

// evaluate can also take the results of an attempt's reads for granted, given its state.
func (p *planner) evaluate(st *state) *tfmod.Scope {
	values := p.Tree.Values(nil, p.Args, p.Engine.Env)
	maps.Copy(values, p.unknownValues())
	return p.Tree.Evaluate(tfmod.EvalOptions{
		Values: values, Workspace: p.Tree.Workspace(p.Engine.Env),
		Object: func(_ *tfmod.Resource, instance tfmod.Instance) (cty.Value, bool) {
			address := instance.Address
			if value, ok := p.standIns[address]; ok || st == nil || st.reads[address] == nil {
				return value, ok
			}
			return plannedValue(st.reads[address], nil), true
		},
	})
}

// unknownValues returns what each input with an unknown in it gives to its variable.
func (p *planner) unknownValues() map[string]cty.Value {
	values := map[string]cty.Value{}
	for _, name := range p.unknown {
		v := p.Tree.Root.Variables[name]
		input := p.changed[name].Value
		values[name] = v.Receive(input)
		if input, _ = input.Unmark(); p.claimed[name] {
			values[name] = notNull(values[name], v.Constraint)
		} else if input.IsKnown() && !values[name].IsKnown() {
			values[name] = values[name].RefineNotNull() // it arrives as JSON text
		}
	}
	return values
}

func (p *planner) causes() []addr.Output {
	causes := slices.Clone(p.Causes)
	for _, input := range p.changed {
		causes = append(causes, input.Causes...)
	}
	for _, h := range p.holds {
		causes = append(causes, h.outputs...)
	}
	return sortedOutputs(causes)
}

func sortedOutputs(outputs []addr.Output) []addr.Output {
	slices.SortFunc(outputs, addr.Output.Compare)
	return slices.Compact(outputs)
}

// mostNamed bounds a list within a sentence.
const mostNamed = 4

func list(outputs []addr.Output) string { return words.ShortList(words.Names(outputs), mostNamed) }
