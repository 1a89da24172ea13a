package fsutil

import (
	"os"
	"path/filepath"
)

// IsGitTop reports whether a folder is the top of a git work tree. In a linked work tree and in a
// submodule, .git is a file.
func IsGitTop(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// GitTop returns the top of the git work tree around dir, or "". It needs no git. The root of
// the file system never counts, since callers search all that lies below the answer.
func GitTop(dir string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if IsGitTop(dir) {
			return dir
		}
	}
	return ""
}
