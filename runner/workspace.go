package runner

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"stackrun/internal/backend"
	"stackrun/internal/engine"
	"stackrun/internal/extraargs"
	"stackrun/internal/fsutil"
	"stackrun/internal/inputs"
	"stackrun/internal/proc"
	"stackrun/internal/tfmod"
	"stackrun/internal/verb"
	"stackrun/internal/workdir"
	"stackrun/runner/result"
	"stackrun/stack/config"
)

// use says what a workspace is opened for.
type use struct {
	// command selects the hooks and extra_arguments.
	command verb.Verb
	// own is false where the unit is only read, for the sake of another.
	own bool
	// hooks is false for work that we do for ourselves.
	hooks bool
}

// inTurn is the unit's own work, hooks and all.
func inTurn(command verb.Verb) use { return use{command: command, own: true, hooks: true} }

// aheadOfTurn is the unit's own work, where nobody must notice it.
func aheadOfTurn(command verb.Verb) use { return use{command: command, own: true} }

// forAnother reads the unit for the sake of another.
func forAnother(command verb.Verb) use { return use{command: command} }

// workspace is a unit's folder, locked and ready for the engine, on one evaluation of the unit.
type workspace struct {
	use
	run     *run
	unit    *unit
	config  *config.Unit
	dir     *workdir.Dir
	workDir string
	tree    *tfmod.Tree
	flavor  engine.Flavor
	engine  engine.Engine
	passed  *inputs.Passed
	// handedOver means that engine starts terragrunt.
	handedOver bool
	closers    []func()
}

// canPrepare reports whether enough is known of a unit to fetch its module.
func canPrepare(cfg *config.Unit) bool {
	return cfg.Source.Origin.Known() && cfg.DownloadDir.Origin.Known() && cfg.Copy.Origin.Known()
}

func (u *unit) openWorkspace(ctx context.Context, cfg *config.Unit, use use) (_ *workspace, err error) {
	w := &workspace{use: use, run: u.run, unit: u, config: cfg, handedOver: u.run.handsOver(cfg)}
	w.hooks = w.hooks && !w.handedOver
	defer func() {
		if err != nil {
			w.close()
		}
	}()
	u.folder.inUse <- struct{}{}
	w.closers = append(w.closers, func() { <-u.folder.inUse })
	release, err := u.lock(ctx, use.own)
	if err != nil {
		return nil, err
	}
	w.closers = append(w.closers, release, func() { _ = w.passed.Close() })

	if err := w.setUpEngine(ctx); err != nil {
		return nil, err
	}
	if err := w.prepareFolder(ctx); err != nil {
		return nil, err
	}
	w.loadModule()
	if w.handedOver {
		err = w.handOver(ctx)
	} else {
		err = w.passInputs()
	}
	if err != nil {
		return nil, err
	}
	w.locateState()
	return w, nil
}

// close may be called on nil.
func (w *workspace) close() {
	if w == nil {
		return
	}
	for _, closer := range slices.Backward(w.closers) {
		closer()
	}
	w.closers = nil
}

func (w *workspace) enter(phase result.Phase) {
	if w.own {
		w.unit.enter(phase)
	}
}

func (w *workspace) baseEnv() proc.Env {
	locked := append(filepath.SplitList(w.run.env[lockedVariable]), w.config.Dir)
	return w.run.env.With(proc.Env{lockedVariable: strings.Join(locked, string(filepath.ListSeparator))})
}

// envVars are the env_vars of extra_arguments. Those of the command that the user typed always count,
// and a read finds the state where an apply has put it.
func (w *workspace) envVars() proc.Env {
	if !w.own || w.command == verb.Output {
		return extraargs.Env(w.config, verb.Apply, w.command)
	}
	return extraargs.Env(w.config, w.run.command, w.command)
}

func (w *workspace) setUpEngine(ctx context.Context) (err error) {
	if w.engine, err = w.run.engineFor(w.config, w.baseEnv(), w.envVars()); err != nil {
		return err
	}
	w.engine.Color, w.engine.Inherit = w.run.engines.Color, w.unit.folder.lockFiles()
	w.engine.SpareMemory = w.run.hasSpareMemory
	if w.own {
		w.engine.Progress = func(address string) {
			w.run.events.emit(result.Progress{Unit: w.unit.name, Address: w.run.secrets.Mask(address)})
		}
	}
	if w.engine.Env["TF_LOG"] != "" {
		streams, _ := w.relay(result.Stdout)
		w.engine.Log = streams.Stderr
	}
	w.flavor = w.engine.Binary.Flavor(ctx)
	w.engine.TempDir, err = w.unit.tempDir()
	return err
}

func (w *workspace) prepareFolder(ctx context.Context) error {
	f := &w.unit.folder
	opts := workdir.Options{Update: w.run.sources.Update, Terraform: w.flavor == engine.Terraform}
	if w.hooks {
		if !f.readConfig {
			f.readConfig = true
			if err := w.hookRunner(w.config.Dir).After(ctx, verb.ReadConfig); err != nil {
				return err
			}
		}
		opts.AroundFetch = func(fetch func() error) error {
			return w.hookRunner(w.config.Dir).Around(ctx, verb.InitFromModule, fetch)
		}
	}
	policy := w.retryPolicy()
	policy.Ignores = nil // with no module, there is nothing to go on with
	_, err := policy.Do(ctx, func() (err error) {
		w.enter(result.PhaseSource)
		w.dir, err = w.run.sources.preparer.Prepare(ctx, w.config, opts)
		return err
	})
	if err != nil {
		return err
	}
	for _, warning := range w.dir.Warnings {
		w.unit.say(result.Warning, warning)
	}
	w.workDir, w.engine.Dir = w.dir.Path, w.dir.Path
	f.prepared.Store(w.dir)
	f.config.Store(w.config)
	return nil
}

// passInputs is called again after hooks, which may write var files.
func (w *workspace) passInputs() (err error) {
	values := inputValues(w.config)
	for _, value := range values {
		w.run.secrets.AddValue(value)
	}
	env := w.baseEnv().With(w.envVars())
	_ = w.passed.Close()
	if w.passed, err = inputs.Pass(w.workDir, values, w.tree, env); err == nil {
		w.engine.Env = env.With(w.passed.Env)
	}
	return err
}

// locateState notes where the state is. It is called again after hooks, which may change that.
func (w *workspace) locateState() {
	args, err := w.initArgs()
	if err != nil || len(w.dir.Skipped) > 0 && w.tree.Root.Backend == nil || w.backendIsStale() {
		return
	}
	env := w.engine.Env.With(w.envVars())
	located, err := backend.Resolve(backend.Options{Dir: w.workDir, InitArgs: args, Env: env, Tofu: w.flavor == engine.Tofu})
	if err != nil {
		w.unit.state.located.Store(nil)
		return
	}
	if len(w.outputArgs()) > 0 {
		located.Doubt = "extra_arguments name a state file"
	}
	w.unit.noteBackend(located)
}

// backendIsStale reports whether the backend stands in a file that an earlier run has generated, and
// that this one cannot generate yet.
func (w *workspace) backendIsStale() bool {
	block := w.tree.Root.Backend
	return block != nil && slices.ContainsFunc(w.dir.Skipped, func(skipped workdir.Skipped) bool {
		return skipped.Path == "" || fsutil.Abs(w.workDir, skipped.Path) == block.DefRange.Filename
	})
}
