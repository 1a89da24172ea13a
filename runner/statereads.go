package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"stackrun/internal/backend"
	"stackrun/internal/engine"
	"stackrun/internal/hooks"
	"stackrun/internal/survey"
	"stackrun/internal/tfmod"
	"stackrun/internal/verb"
	"stackrun/runner/result"
	"stackrun/stack/addr"
	"stackrun/stack/config"
)

// fetchModules fetches each unit's module and finds its state, so that a terraform_remote_state that names
// another unit's state becomes an edge before anything is run.
func (r *run) fetchModules(ctx context.Context) error {
	var mu sync.Mutex
	prepared := map[addr.Unit]survey.Ties{}
	err := r.each(ctx, r.active(), func(u *unit) error {
		if ties, ok := u.fetchModule(ctx); ok {
			mu.Lock()
			defer mu.Unlock()
			prepared[u.name] = ties
		}
		return nil
	})
	if err != nil || len(r.active()) < 2 {
		return err // a unit alone has no order to keep
	}
	if err := r.checkSharedStates(); err != nil {
		return err
	}
	// Order holds through units that do not run. They are not fetched, and may be broken.
	circular, _ := survey.New(r.stack).Link(ctx, prepared)
	for _, read := range circular {
		if u := r.unit(read.Reader); u.selected {
			u.say(result.Warning, fmt.Sprintf("%s reads the state of %s, which depends on this unit: the read gets what was last applied", read.Address, read.Owner))
		}
	}
	r.selectUnits(slices.DeleteFunc(r.stack.Selected(), func(name addr.Unit) bool { return !r.unit(name).selected }))
	return context.Cause(ctx)
}

// fetchModule returns false where the unit's folder cannot be made ready yet.
func (u *unit) fetchModule(ctx context.Context) (survey.Ties, bool) {
	ties := survey.Ties{Name: u.name}
	if !canPrepare(u.outline) || slices.ContainsFunc(slices.Concat(u.outline.BeforeHooks, u.outline.AfterHooks), unknownSourceHook) {
		return ties, false
	}
	defer u.enter(idle)
	w, err := u.openWorkspace(ctx, u.outline, inTurn(u.run.command))
	if err != nil {
		// Tried again in its turn, the unit might succeed, and then run without its edges.
		u.unprepared = err
		return ties, false
	}
	defer w.close()
	if len(u.run.selected) == 1 {
		return ties, true
	}
	if len(w.tree.Unseen) > 0 && !w.handedOver && !u.run.engines.NoAutoInit && !hooks.Any(w.config, verb.Init) {
		// A downloaded module may read a state too. If this fails, init will, and will say why.
		w.enter(result.PhaseInit)
		if w.initEngine().Run(ctx, []string{"get"}, engine.Streams{}) == nil {
			w.loadModule()
		}
	}
	if at, ok := u.stateLocation(); ok {
		ties.States = []backend.Location{at}
	}
	ties.StateReads = w.stateReads()
	return ties, true
}

// mayBePreparedNow reports whether a module that could not be fetched may have been made upstream
// since. A hook that failed would not fire again, so its failure stands.
func (u *unit) mayBePreparedNow() bool {
	var hook *hooks.Error
	return u.upstreamApplied() && !errors.As(u.unprepared, &hook)
}

// unknownSourceHook is a hook that fires when the module is fetched, and that needs outputs.
func unknownSourceHook(hook config.Hook) bool {
	return !hook.Origin.Known() && (verb.ReadConfig.In(hook.Commands) || verb.InitFromModule.In(hook.Commands))
}

func (w *workspace) stateReads() []survey.StateRead {
	if !w.tree.ReadsRemoteState() {
		return nil
	}
	scope := w.tree.Evaluate(tfmod.EvalOptions{
		Values:    w.tree.Values(inputValues(w.config), w.args(w.command, nil).Words(), w.engine.Env),
		Workspace: w.tree.Workspace(w.engine.Env),
	})
	return survey.StateReads(scope, []string{w.workDir}, w.engine.Env)
}

func inputValues(cfg *config.Unit) map[string]cty.Value {
	values := make(map[string]cty.Value, len(cfg.Inputs))
	for name, input := range cfg.Inputs {
		values[name] = input.Value
	}
	return values
}

// stateOwner names the selected unit whose state a read is of.
func (w *workspace) stateOwner(read tfmod.RemoteState) (addr.Unit, bool) {
	location, ok := backend.ReadBy(read, w.workDir, w.engine.Env)
	w.run.mu.Lock()
	defer w.run.mu.Unlock()
	if owner := w.run.owners[location]; ok && owner != nil {
		return owner.name, true
	}
	return addr.Unit{}, false
}

// stateLocation returns false until the unit's folder is ready, and where its backend does not tell.
func (u *unit) stateLocation() (backend.Location, bool) {
	if located := u.state.located.Load(); located != nil {
		return located.Location()
	}
	return backend.Location{}, false
}

// noteBackend remembers where a unit's state is.
func (u *unit) noteBackend(state backend.Backend) {
	u.state.located.Store(&state)
	if location, ok := state.Location(); ok && u.selected {
		u.run.mu.Lock()
		defer u.run.mu.Unlock()
		u.run.owners[location] = u
	}
}

// warnOfUnorderedStateReads tells of reads that could not be located before the run, for lack of outputs.
func (w *workspace) warnOfUnorderedStateReads(out *result.Unit) {
	for _, read := range w.stateReads() {
		owner, ok := w.stateOwner(read.RemoteState)
		if !ok || owner == w.unit.name || slices.Contains(w.unit.ancestors(), w.run.unit(owner)) {
			continue
		}
		caveat := fmt.Sprintf("%s reads the state of %s, but nothing makes it wait for that unit: it may get outputs that are about to change", read.Address, owner)
		out.Caveats = append(out.Caveats, caveat)
	}
}
