package stackgen

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"stackrun/internal/fsutil"
	"stackrun/internal/mirror"
	"stackrun/internal/source"
	"stackrun/stack/config"
)

// findings are absolute folders outside every .terragrunt-stack.
type findings struct {
	// stacks hold a stack file. Each comes before those below it, which it may generate.
	stacks []string
	// folders are named .terragrunt-stack.
	folders []string
	// copies were generated with no_dot_terragrunt_stack, or lie within such a folder.
	copies []string
}

func search(root string, noHidden bool) findings {
	var found findings
	// The separator makes the walk follow root if it is a link.
	_ = filepath.WalkDir(root+string(filepath.Separator), func(location string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // Discovery reports what cannot be read.
		case entry.Name() == config.StackFile:
			found.stacks = append(found.stacks, filepath.Dir(location))
		case entry.Name() == string(mirror.StackManifest):
			found.copies = append(found.copies, filepath.Dir(location))
		case !entry.IsDir() || filepath.Clean(location) == root:
		case entry.Name() == config.StackFolder:
			found.folders = append(found.folders, location)
			return fs.SkipDir
		case slices.Contains(source.ToolFolders, entry.Name()), noHidden && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		}
		return nil //nolint:nilerr // see the first case
	})
	slices.SortStableFunc(found.stacks, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	return found
}

// warnOfOrphans names generated units that still run although no block asks for them. They are not
// removed: outside a stack's own folder, the user may have taken them over.
func (g *generator) warnOfOrphans(root string, found findings) {
	for _, folder := range found.folders {
		if !g.done[filepath.Dir(folder)] && holdsUnits(folder) {
			g.warn("%s has no %s beside it, but its units still run. Remove it with \"stack clean\"", folder, config.StackFile)
		}
	}
	for _, dir := range found.copies {
		if dir != root && !g.claimed[dir] && !slices.Contains(found.copies, filepath.Dir(dir)) &&
			slices.ContainsFunc(found.stacks, func(stack string) bool { return isBelow(dir, stack) }) {
			g.warn("%s was generated, but is in no stack file now. It still runs: delete it, or delete its %s to keep it as your own",
				dir, mirror.StackManifest)
		}
	}
}

func (g *generator) warn(format string, args ...any) {
	g.result.Warnings = append(g.result.Warnings, fmt.Sprintf(format, args...))
}

func holdsUnits(dir string) bool {
	found := false
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case slices.Contains(source.ToolFolders, entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case entry.Name() == config.UnitFile || entry.Name() == config.UnitFileJSON:
			found = true
			return fs.SkipAll
		}
		return nil
	})
	return found
}

func isBelow(dir, ancestor string) bool { return dir != ancestor && fsutil.Contains(ancestor, dir) }
