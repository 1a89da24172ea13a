package stack

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"stackrun/internal/fsutil"
	"stackrun/internal/source"
	"stackrun/stack/addr"
	"stackrun/stack/config"
)

// folder is what the names of a folder's files say about it.
type folder struct {
	configFile     string // absolute; empty if there is only a stack file
	hasStackFile   bool
	hasModuleFiles bool
	// needed means that an edge leads here, so configFile is settled.
	needed bool
	// below are the folders at any depth that have a configuration file.
	below []addr.Unit
}

// walker looks for units without reading any file.
type walker struct {
	root, configName string
	noHidden         bool

	folders  map[addr.Unit]*folder
	found    []addr.Unit // the folders of units and stack files, each before those below it
	units    []addr.Unit
	problems hcl.Diagnostics
}

// Discover lists, by path, the folders at or below dir that hold a terragrunt.hcl, and those that
// hold a stack file. Unlike [Load] it reads no file and runs nothing, so it lists a root
// terragrunt.hcl too.
func Discover(dir string) (units, stackFiles []addr.Unit, err error) {
	root, err := workingDir(dir)
	if err != nil {
		return nil, nil, err
	}
	w := (&Stack{root: root}).walk(root)
	for _, u := range sortedKeys(w.folders) {
		if w.folders[u].configFile != "" {
			units = append(units, u)
		} else {
			stackFiles = append(stackFiles, u)
		}
	}
	return units, stackFiles, nil
}

func workingDir(dir string) (string, error) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return "", fmt.Errorf("finding the working directory: %w", err)
	}
	info, err := os.Stat(abs)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("the working directory %s does not exist", abs)
	case err != nil:
		return "", fmt.Errorf("opening the working directory: %w", err)
	case !info.IsDir():
		return "", fmt.Errorf("the working directory %s is a file; name its folder", abs)
	}
	return fsutil.Real(abs), nil
}

// walk searches top, naming what it finds from the stack's root.
func (s *Stack) walk(top string) *walker {
	w := &walker{root: s.root, configName: s.configName, noHidden: s.opts.NoHidden, folders: map[addr.Unit]*folder{}}
	w.visit(top)
	return w
}

func (w *walker) visit(dir string) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		w.problems = append(w.problems, &hcl.Diagnostic{
			Severity: hcl.DiagWarning,
			Summary:  "Folder cannot be read",
			Detail:   fmt.Sprintf("Any unit in it is left out: %v.", err),
		})
		return
	}
	if dir != w.root && isDownload(dir, entries) {
		return
	}
	here := describe(dir, entries, w.configName)
	if u, err := addr.ParseUnit(w.root, dir); err == nil && (here.configFile != "" || here.hasStackFile) {
		w.folders[u] = here
		w.found = append(w.found, u)
		if here.configFile != "" {
			w.units = append(w.units, u)
		}
	}
	first := len(w.units)
	for _, entry := range entries {
		// IsDir is false for a link to a folder, which Terragrunt does not follow either.
		if entry.IsDir() && w.enters(entry.Name()) {
			w.visit(filepath.Join(dir, entry.Name()))
		}
	}
	if len(w.units) > first {
		here.below = slices.Clone(w.units[first:])
	}
}

func (w *walker) enters(name string) bool {
	if slices.Contains(source.ToolFolders, name) {
		return false
	}
	return !w.noHidden || !strings.HasPrefix(name, ".")
}

// isDownload recognises the copy of a unit under a download_dir of any name.
func isDownload(dir string, entries []fs.DirEntry) bool {
	const hashLength = 27
	return len(filepath.Base(dir)) == hashLength && len(filepath.Base(filepath.Dir(dir))) == hashLength &&
		slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".terragrunt-source-version" })
}

func describe(dir string, entries []fs.DirEntry, configName string) *folder {
	configNames := []string{configName, config.UnitFileJSON, config.UnitFile} // the first wins
	best := len(configNames)
	here := &folder{}
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() {
			continue
		}
		if rank := slices.Index(configNames, name); rank >= 0 && rank < best {
			best, here.configFile = rank, filepath.Join(dir, name)
		}
		here.hasStackFile = here.hasStackFile || name == config.StackFile
		here.hasModuleFiles = here.hasModuleFiles || isModuleFile(name)
	}
	return here
}

// describeDir is for a folder that no walk has reached. One that cannot be read looks empty.
func describeDir(dir, configName string) *folder {
	entries, _ := os.ReadDir(dir)
	return describe(dir, entries, configName)
}

func isModuleFile(name string) bool {
	ext := filepath.Ext(strings.TrimSuffix(name, ".json"))
	return (ext == ".tf" || ext == ".tofu") && !strings.HasPrefix(name, ".")
}
