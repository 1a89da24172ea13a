package workdir

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"stackrun/internal/fsutil"
	"stackrun/internal/source"
	"stackrun/internal/tfmod"
)

// hasModule looks at any depth, as Terragrunt does: a unit may pass -chdir.
func hasModule(dir string) bool {
	if tfmod.HasModule(dir) {
		return true
	}
	found := false
	_ = walkContent(dir+string(filepath.Separator), func(name string, entry fs.DirEntry) error {
		if found = !entry.IsDir() && isCode(name); found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// walkContent visits what is below dir by its slash-separated name, less the folders of tools.
func walkContent(dir string, visit func(name string, entry fs.DirEntry) error) error {
	return filepath.WalkDir(dir, func(location string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // What cannot be read holds nothing that an engine could use.
		}
		name := fsutil.Rel(dir, location)
		if name != "." && entry.IsDir() && slices.Contains(source.ToolFolders, entry.Name()) {
			return fs.SkipDir
		}
		return visit(name, entry)
	})
}

func hasContents(location string, contents []byte) bool {
	data, err := os.ReadFile(location)
	return err == nil && bytes.Equal(data, contents)
}

// readIfThere returns nil for a file that does not exist.
func readIfThere(location string) ([]byte, error) {
	data, err := os.ReadFile(location)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}
