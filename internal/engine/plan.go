package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	tfjson "github.com/hashicorp/terraform-json"

	"stackrun/internal/proc"
)

// Plan is what one run of "plan" left behind, in private files that live until Close.
type Plan struct {
	// Changed is false where the engine's detailed exit code was 0.
	Changed bool
	// Started is when the engine began to look at the world.
	Started time.Time

	engine Engine
	chdir  []string
	dir    string
	shown  *Document
}

// Saved is a plan that was made on real inputs in the unit's own folder. Only it can be applied.
type Saved struct{ saved *Plan }

// Plan gives access to what the plan holds.
func (s Saved) Plan() *Plan { return s.saved }

// Save makes a plan that can be applied. If the engine fails, the error is a [*CommandError].
func (e Engine) Save(ctx context.Context, args []string) (Saved, error) {
	plan, err := e.plan(ctx, nil, args)
	if err != nil {
		plan.Close()
		return Saved{}, err
	}
	return Saved{plan}, nil
}

// Draft makes a plan that can never be applied, and takes no state lock for it. If moduleDir is
// set, the engine starts in its own folder and changes to that one, which keeps path.cwd as it is.
// After a [*CommandError] the plan is returned too, as the engine may have planned a part.
func (e Engine) Draft(ctx context.Context, moduleDir string, args []string) (*Plan, error) {
	var chdir []string
	if moduleDir != "" {
		chdir = []string{"-chdir=" + moduleDir}
	}
	plan, err := e.plan(ctx, chdir, slices.Concat(args, []string{"-lock=false"}))
	if failure := (*CommandError)(nil); err != nil && !errors.As(err, &failure) {
		plan.Close()
		return nil, err
	}
	return plan, err
}

func (e Engine) plan(ctx context.Context, chdir, args []string) (*Plan, error) {
	dir, err := os.MkdirTemp(e.TempDir, "stackrun-plan-")
	if err != nil {
		return nil, fmt.Errorf("making a folder for the plan: %w", err)
	}
	plan := &Plan{Started: time.Now(), engine: e, chdir: chdir, dir: dir}
	text, err := os.Create(plan.textPath())
	if err != nil {
		return plan, err
	}
	// In automation the engine leaves out its advice to apply our private file.
	e.Env = e.Env.With(proc.Env{"TF_IN_AUTOMATION": "1"})
	args = slices.Concat(chdir, []string{"plan", "-input=false"}, args, []string{"-detailed-exitcode", "-out=" + plan.Path()})
	err = e.usingSpareMemory().Run(ctx, args, Streams{Stdout: e.watchProgress(text)})
	if failure := (*CommandError)(nil); errors.As(err, &failure) && failure.Code == 2 && plan.Written() {
		plan.Changed, err = true, nil
	}
	return plan, errors.Join(err, text.Close())
}

// Path is the engine's plan file.
func (p *Plan) Path() string { return filepath.Join(p.dir, "plan") }

func (p *Plan) textPath() string { return filepath.Join(p.dir, "text") }

// Written reports whether the engine wrote a plan file, which it may do although it failed.
func (p *Plan) Written() bool {
	info, err := os.Stat(p.Path())
	return err == nil && info.Size() > 0
}

// Close removes the plan's files. It may be called on nil, and more than once.
func (p *Plan) Close() {
	if p != nil {
		_ = os.RemoveAll(p.dir)
	}
}

// Diff calls line with each line of the engine's account of the plan, its warnings included and
// its progress lines left out.
func (p *Plan) Diff(line func(string)) error {
	text, err := os.Open(p.textPath())
	if err != nil {
		return err
	}
	defer text.Close()
	lines := proc.NewLineWriter(diffOnly(line))
	_, err = io.Copy(lines, text)
	lines.Flush()
	return err
}

// Document is a plan as "show -json" prints it.
type Document struct {
	// Plan keeps numbers exact, as [json.Number].
	Plan *tfjson.Plan
	Raw  json.RawMessage
}

// Show reads the plan as JSON, once. The engine loads every provider's schema for it, which can
// take seconds.
func (p *Plan) Show(ctx context.Context) (*Document, error) {
	if p.shown != nil {
		return p.shown, nil
	}
	var plan tfjson.Plan
	raw, err := p.engine.usingSpareMemory().readJSON(ctx, slices.Concat(p.chdir, []string{"show", "-json", p.Path()}), func(document []byte) bool {
		plan = tfjson.Plan{}
		plan.UseJSONNumber(true)
		return plan.UnmarshalJSON(document) == nil
	})
	if err != nil {
		return nil, err
	}
	p.shown = &Document{Plan: &plan, Raw: raw}
	return p.shown, nil
}
