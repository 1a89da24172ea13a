// Package stackgen turns terragrunt.stack.hcl files into folders of units, and removes them again.
// It never deletes or overwrites local state. It may import stack/config and workdir.
package stackgen

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"golang.org/x/sync/errgroup"

	"stackrun/internal/fsutil"
	"stackrun/internal/mirror"
	"stackrun/internal/source"
	"stackrun/internal/workdir"
	"stackrun/stack/config"
)

const (
	maxNesting   = 20
	maxDownloads = 8
)

// Options are the options of [Generate].
type Options struct {
	// Fetcher downloads remote sources.
	Fetcher workdir.Fetcher
	// NoHidden leaves out stack files in hidden folders.
	NoHidden bool
}

// Result says what [Generate] or [Clean] did.
type Result struct {
	// Stacks counts the stack files, nested ones too, and Units their unit blocks.
	Stacks, Units int
	// Warnings are for the user, also after an error.
	Warnings []string
	// Secrets is every sensitive text that the stack files' evaluation saw.
	Secrets []string
}

type generator struct {
	loader  *config.Loader
	opts    Options
	scanner mirror.Scanner
	result  Result
	done    map[string]bool // folders of stack files
	claimed map[string]bool // folders of components
}

// Generate generates every stack file at or below the absolute path dir, and the stacks that those
// generate. It writes only what differs, and removes the units that no block asks for any more.
// The error may be [hcl.Diagnostics].
func Generate(ctx context.Context, loader *config.Loader, dir string, opts Options) (Result, error) {
	g := &generator{loader: loader, opts: opts, done: map[string]bool{}, claimed: map[string]bool{}}
	found := search(dir, opts.NoHidden)
	var diags hcl.Diagnostics
	for _, stackDir := range found.stacks {
		diags = diags.Extend(g.stack(ctx, stackDir, 0))
	}
	if err := ctx.Err(); err != nil {
		return g.result, err
	}
	if diags.HasErrors() {
		return g.result, diags
	}
	g.warnOfOrphans(dir, found)
	return g.result, nil
}

func (g *generator) stack(ctx context.Context, dir string, depth int) hcl.Diagnostics {
	file := filepath.Join(dir, config.StackFile)
	if g.done[dir] || !fsutil.Exists(file) {
		return nil
	}
	g.done[dir] = true
	stack, diags := g.loader.LoadStack(ctx, file)
	if diags.HasErrors() {
		return diags
	}
	g.result.Stacks++
	g.result.Units += len(stack.Units)
	g.result.Secrets = append(g.result.Secrets, stack.Secrets...)

	parts, diags := g.read(ctx, stack)
	if diags.HasErrors() {
		return diags
	}
	if err := errors.Join(g.removeStale(filepath.Join(dir, config.StackFolder), parts), g.removeStaleBeside(dir, parts)); err != nil {
		return problem(nil, "Cannot remove a unit that left the stack", err)
	}
	for _, p := range parts {
		g.claimed[p.Dir] = true
		if err := p.write(); err != nil {
			return problem(&p.Range, "Cannot generate "+p.String(), err)
		}
	}
	for _, p := range parts {
		for _, nested := range p.stackDirs() {
			if depth == maxNesting {
				return problem(&p.Range, "Stacks nest too deeply",
					fmt.Errorf("more than %d stacks lie within each other. Look for one that is its own source", maxNesting))
			}
			// Stopping at once keeps a stack that holds itself twice from doubling at every level.
			if diags := g.stack(ctx, nested, depth+1); diags.HasErrors() {
				return diags
			}
		}
	}
	return nil
}

// read finds every component's files before anything is changed.
func (g *generator) read(ctx context.Context, stack *config.Stack) ([]part, hcl.Diagnostics) {
	var parts []part
	for i, component := range slices.Concat(stack.Units, stack.Stacks) {
		parts = append(parts, part{Component: component, isStack: i >= len(stack.Units)})
	}
	failures := make([]error, len(parts))
	var group errgroup.Group
	group.SetLimit(maxDownloads)
	for i := range parts {
		group.Go(func() error {
			parts[i].tree, failures[i] = g.scan(ctx, stack.Dir, parts[i])
			return nil
		})
	}
	_ = group.Wait()
	var diags hcl.Diagnostics
	for i, err := range failures {
		if err != nil {
			diags = diags.Extend(problem(parts[i].Range.Ptr(), "Cannot generate "+parts[i].String(), err))
		}
	}
	return parts, diags
}

func (g *generator) scan(ctx context.Context, stackDir string, p part) (*mirror.Tree, error) {
	src, err := source.Parse(p.Source, stackDir)
	if err != nil {
		return nil, err
	}
	dir := src.LocalModule()
	if !src.IsLocal() {
		if dir, err = g.opts.Fetcher.Fetch(ctx, src, false); err != nil {
			return nil, err
		}
		dir = filepath.Join(dir, filepath.FromSlash(src.Subdir))
	}
	if dir == p.Dir {
		return nil, errors.New("its source is the folder that it is generated into. Give it another path")
	}
	tree, err := g.scanner.Scan(ctx, dir, mirror.Filter{
		Hidden: true, Never: append([]string{p.Dir, config.StackFolder, string(mirror.StackManifest)}, source.ToolFolders...),
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the source %s does not exist. A relative source starts at %s", src, stackDir)
	}
	if err != nil {
		return nil, err
	}
	return tree, p.validate(tree, src)
}

func problem(subject *hcl.Range, summary string, err error) hcl.Diagnostics {
	detail := err.Error()
	return hcl.Diagnostics{{
		Severity: hcl.DiagError, Summary: summary, Subject: subject,
		Detail: strings.ToUpper(detail[:1]) + strings.TrimSuffix(detail[1:], ".") + ".",
	}}
}
