package source

import (
	"cmp"
	"crypto/sha1"
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
)

// CacheFolder is the name of the default download folder inside a unit.
const CacheFolder = ".terragrunt-cache"

// ToolFolders names the folders that git, the engine and Terragrunt keep for themselves.
var ToolFolders = []string{".git", ".terraform", CacheFolder}

// Stamp is what Terragrunt keeps in .terragrunt-source-version for a remote source.
func (s Source) Stamp() string { return hash(s.root.Query().Encode()) }

// UnitCache is the folder that holds every source that a unit has ever used. An empty downloadDir
// means the default, inside the unit.
func UnitCache(downloadDir, unitDir string) string {
	if downloadDir == "" {
		downloadDir = filepath.Join(unitDir, CacheFolder)
	}
	return filepath.Join(downloadDir, hash(filepath.ToSlash(filepath.Clean(unitDir))))
}

// CacheRoot is the folder that receives what is fetched.
func (s Source) CacheRoot(downloadDir, unitDir string) string {
	downloadDir = cmp.Or(downloadDir, filepath.Join(unitDir, CacheFolder))
	return filepath.Join(UnitCache(downloadDir, cmp.Or(s.unitName, unitDir)), hash(cmp.Or(s.rootName, s.RootURL())))
}

// WorkDir is the folder in the cache where the engine runs.
func (s Source) WorkDir(downloadDir, unitDir string) string {
	return filepath.Join(s.CacheRoot(downloadDir, unitDir), filepath.FromSlash(s.Subdir))
}

func hash(text string) string {
	sum := sha1.Sum([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// AsTyped returns the path by which a user who reached a folder as typedBase reaches dir, whose
// links are resolved. It is empty if that path is dir itself, or leads elsewhere.
func AsTyped(dir, typedBase string) string {
	if typedBase == "" {
		return ""
	}
	base, err := filepath.EvalSymlinks(typedBase)
	if err != nil || base == typedBase {
		return ""
	}
	rel, err := filepath.Rel(base, dir)
	if err != nil {
		return ""
	}
	typed := filepath.Join(typedBase, rel)
	typedInfo, typedErr := os.Stat(typed)
	info, err := os.Stat(dir)
	if typed == dir || typedErr != nil || err != nil || !os.SameFile(typedInfo, info) {
		return ""
	}
	return typed
}

// Through returns the source for a unit that was reached through a symbolic link, as typedDir.
//
// Terragrunt names its cache folders after paths as they were typed, so the result does too. A
// cache that exists under the resolved paths is preferred to making one: it may hold the state.
func (s Source) Through(typedDir, downloadDir, unitDir string) Source {
	if typedDir == "" {
		return s
	}
	typedUnit := s
	typedUnit.unitName = typedDir
	candidates := []Source{typedUnit, s}
	// A root from get_repo_root() is resolved in Terragrunt too. One that is relative is not.
	if root := AsTyped(s.LocalRoot(), typedDir); s.IsLocal() && root != "" {
		allTyped, renamed := typedUnit, s
		renamed.root.Path = "/" + strings.TrimPrefix(filepath.ToSlash(root), "/")
		allTyped.rootName = renamed.RootURL()
		candidates = []Source{allTyped, typedUnit, s}
	}
	for _, candidate := range candidates {
		if _, err := os.Stat(candidate.CacheRoot(downloadDir, unitDir)); err == nil {
			return candidate
		}
	}
	return candidates[0]
}
