package runner

import (
	"cmp"
	"context"
	"sync"

	"stackrun/internal/capacity"
	"stackrun/internal/engine"
	"stackrun/internal/plugincache"
	"stackrun/internal/proc"
	"stackrun/stack/config"
)

// engines finds and sets up the engines of one run.
type engines struct {
	EngineOptions
	// root is where a relative name starts.
	root string
	env  proc.Env

	mu     sync.Mutex
	byName map[string]*engine.Binary
}

// binary finds a unit's engine, once for each name.
func (e *engines) binary(cfg *config.Unit) (*engine.Binary, error) {
	name := cmp.Or(e.Path, cfg.TerraformBinary.Value)
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.byName[name] == nil {
		binary, err := engine.Find(name, e.root, e.env)
		if err != nil {
			return nil, err
		}
		e.byName[name] = binary
	}
	return e.byName[name], nil
}

// sharingProviders runs an init so that it shares providers safely with every other.
func (e *engines) sharingProviders(ctx context.Context, in engine.Engine, words []string, needed bool, init func(engine.Engine, []string) error) error {
	if e.NoProviderCache && in.Env["TF_PLUGIN_CACHE_DIR"] == "" {
		return init(in, words)
	}
	request := plugincache.Request{Dir: in.Dir, Env: in.Env, Args: words[1:], NeedsProviders: needed, Engine: in.Binary.Path}
	return plugincache.Init(ctx, request, func(env map[string]string) error {
		in.Env = env
		return init(in, words)
	})
}

// engineFor returns a unit's engine, with no folder yet. The env_vars of extra_arguments beat its credentials.
func (r *run) engineFor(cfg *config.Unit, base, envVars proc.Env) (engine.Engine, error) {
	binary, err := r.engines.binary(cfg)
	return engine.Engine{Binary: binary, Env: base.With(envVars), Renew: func(ctx context.Context) (map[string]string, error) {
		credentials, err := r.credentials(ctx, cfg)
		return credentials.With(envVars), err
	}}, err
}

func (r *run) hasSpareMemory() bool {
	return capacity.SpareMemory(min(r.schedule.limit, len(r.selected)))
}

// credentials returns the variables that give a unit's processes their identity.
func (r *run) credentials(ctx context.Context, cfg *config.Unit) (proc.Env, error) {
	if r.engines.Credentials != nil {
		return r.engines.Credentials.Env(ctx, cfg.Dir, cfg.Role.Value)
	}
	if cfg.Role.Value.ARN != "" {
		return nil, r.errorAt(cfg.Role.Origin.Range, "iam_role is set, but the runner was given no Credentials to assume it with")
	}
	return nil, nil
}
