package tfmod

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"stackrun/internal/fsutil"
)

// DataDir returns the folder in which an engine that runs in dir keeps what init installs, given
// the value of TF_DATA_DIR.
func DataDir(dir, fromEnv string) string { return fsutil.Abs(dir, cmp.Or(fromEnv, ".terraform")) }

// DataDir returns the absolute folder in which the engine keeps what init installs.
func (t *Tree) DataDir() string { return t.opts.DataDir }

// Workspace returns the workspace that the engine would use, given the value of TF_WORKSPACE.
func Workspace(dataDir, fromEnv string) string {
	selected, _ := os.ReadFile(filepath.Join(dataDir, "environment")) // absent until one is selected
	return cmp.Or(fromEnv, strings.TrimSpace(string(selected)), "default")
}

// Workspace returns the workspace that an engine with this environment would use for the tree.
func (t *Tree) Workspace(env map[string]string) string {
	return Workspace(t.DataDir(), env["TF_WORKSPACE"])
}

// Manifest is the engine's list of installed modules, modules/modules.json in its data folder.
type Manifest struct {
	Modules []Installed `json:"Modules"`
}

// Installed is one record of a [Manifest].
type Installed struct {
	Key     string `json:"Key"`
	Source  string `json:"Source"`
	Version string `json:"Version,omitempty"`
	Dir     string `json:"Dir"`
}

// ReadManifest reads the manifest in a data folder. It is empty where there is none.
func ReadManifest(dataDir string) (Manifest, error) {
	var manifest Manifest
	file := filepath.Join(dataDir, "modules", "modules.json")
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return manifest, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &manifest)
	}
	if err != nil {
		return Manifest{}, fmt.Errorf("reading %s: %w", file, err)
	}
	return manifest, nil
}

func (m Manifest) find(key string) (Installed, bool) {
	for _, record := range m.Modules {
		if record.Key == key {
			return record, true
		}
	}
	return Installed{}, false
}
