package runner

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"stackrun/internal/engine"
	"stackrun/internal/proc"
	"stackrun/internal/source"
	"stackrun/internal/tfmod"
	"stackrun/stack/addr"
)

// basis is what a plan is made on, as far as the run itself can change it. Outputs are not all of
// that: upstream may write files, even while it only plans.
type basis struct {
	consumed  map[addr.Output]cty.Value
	args      engine.Args
	envVars   proc.Env
	variables map[string]cty.Value
	// files lacks those that do not exist.
	files map[string]fileVersion
	// allFiles is false where the module may read others.
	allFiles bool
}

type fileVersion struct {
	size     int64
	modified time.Time
}

// mostFiles bounds the search of the folders that a module reads.
const mostFiles = 10_000

// basis must be taken before the plan starts.
func (w *workspace) basis(e *evaluation, args engine.Args) basis {
	b := basis{
		consumed: e.consumed(), args: args, envVars: w.envVars(),
		variables: w.tree.Values(inputValues(w.config), args.Words(), w.engine.Env), files: map[string]fileVersion{},
	}
	for m := range w.tree.Modules() {
		for _, file := range m.Files {
			b.noteFile(file.Path)
		}
	}
	reads, located := w.tree.Evaluate(tfmod.EvalOptions{
		Values: b.variables, Workspace: w.tree.Workspace(w.engine.Env),
	}).EveryFileRead()
	for _, read := range reads {
		if read.Folder {
			b.noteFolder(read.Path)
		} else {
			b.noteFile(read.Path)
		}
	}
	b.allFiles = located && len(b.files) < mostFiles
	return b
}

func (b basis) noteFile(path string) {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		b.files[path] = fileVersion{info.Size(), info.ModTime()}
	}
}

func (b basis) noteFolder(dir string) {
	// With the separator, a link to a folder is followed.
	top := dir + string(filepath.Separator)
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, _ error) error {
		switch {
		case len(b.files) >= mostFiles:
			return filepath.SkipAll
		case entry == nil || path == top || entry.Name() == tfmod.InputsFile:
		case !entry.IsDir():
			b.noteFile(path)
		case slices.Contains(source.ToolFolders, entry.Name()):
			return filepath.SkipDir
		}
		return nil
	})
}

func (b basis) equal(other basis) bool {
	return maps.EqualFunc(b.consumed, other.consumed, sameValue) && slices.Equal(b.args.Words(), other.args.Words()) &&
		maps.Equal(b.envVars, other.envVars) && maps.EqualFunc(b.variables, other.variables, sameValue) &&
		maps.EqualFunc(b.files, other.files, func(x, y fileVersion) bool { return x.size == y.size && x.modified.Equal(y.modified) })
}
