package tfmod

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// fileFunctions take the path of a file, or for fileset of a folder, as their first argument.
var fileFunctions = []string{
	"file", "filebase64", "filebase64sha256", "filebase64sha512", "fileexists", "filemd5",
	"fileset", "filesha1", "filesha256", "filesha512", "templatefile",
}

// pathArguments lists the arguments through which well-known data sources read local files.
var pathArguments = map[string][]string{
	"data.archive_file":         {"source_dir", "source_file"},
	"archive_file":              {"source_dir", "source_file"},
	"data.local_file":           {"filename"},
	"data.local_sensitive_file": {"filename"},
	"aws_s3_object":             {"source"},
}

// FileRead is a file or folder that an expression reads. It need not exist.
type FileRead struct {
	// Path is absolute.
	Path string
	// Folder is set where any file below Path may be read: by fileset, or through a path of which
	// only the start can be told.
	Folder bool
	// ByFunction tells file() and its kin, which read while planning, from a resource's argument.
	ByFunction bool
	Module     *Module
	Range      hcl.Range
}

// FilesRead lists what the tree's local modules read, as far as can be told, given the root's scope.
func (s *Scope) FilesRead() []FileRead {
	reads, _ := s.filesReadBy(func(m *Module) bool { return !m.Remote })
	return reads
}

// EveryFileRead is [Scope.FilesRead] with downloaded modules. It returns false if the path of some
// read cannot be told.
func (s *Scope) EveryFileRead() ([]FileRead, bool) {
	return s.filesReadBy(func(*Module) bool { return true })
}

func (s *Scope) filesReadBy(wanted func(*Module) bool) (reads []FileRead, located bool) {
	located = true
	seen := map[FileRead]bool{}
	for m := range s.run.tree.Modules() {
		if !wanted(m) {
			continue
		}
		m.eachPath(func(owner *Block, expr hcl.Expression, function string) {
			for _, scope := range s.scopesFor(m, owner) {
				read, ok := scope.fileRead(expr)
				read.Folder = read.Folder || function == "fileset" || function == "" && isFolder(read.Path)
				read.ByFunction = function != ""
				if located = located && ok; ok && !seen[read] {
					seen[read] = true
					reads = append(reads, read)
				}
			}
		})
	}
	return reads, located
}

// WritesWhilePlanning reports whether the tree has a data source that may write local files.
func (t *Tree) WritesWhilePlanning() bool {
	for m := range t.Modules() {
		for _, r := range m.Resources {
			if r.Mode != Managed && slices.Contains([]string{"archive_file", "external", "shell_script"}, r.Kind) {
				return true
			}
		}
	}
	return len(t.Unseen) > 0
}

// scopesFor returns a scope for each instance of a top-level block, in each instance of its module.
func (s *Scope) scopesFor(m *Module, b *Block) []*Scope {
	var scopes []*Scope
	for _, scope := range s.ScopesOf(m) {
		// A function in a block with no instance may be in its count, which is still evaluated.
		var instances []Instance
		if r := m.Resources[resourceAddress(b)]; r != nil {
			instances = scope.Instances(r)
		} else if b.Type == "module" {
			instances = scope.expand(m.Calls[b.Labels[0]].Block, "module."+b.Labels[0])
		}
		for _, instance := range instances {
			scopes = append(scopes, instance.Scope)
		}
		if len(instances) == 0 {
			scopes = append(scopes, scope)
		}
	}
	return scopes
}

func resourceAddress(b *Block) string {
	if len(b.Labels) != 2 {
		return ""
	}
	return (&Resource{Mode: Mode(b.Type), Kind: b.Labels[0], Name: b.Labels[1]}).Address()
}

// eachPath visits the expressions that name a local file, with the function that reads it, if any.
func (m *Module) eachPath(visit func(owner *Block, path hcl.Expression, function string)) {
	for _, file := range m.Files {
		for _, b := range file.Blocks {
			if address := resourceAddress(b); address != "" {
				for _, name := range pathArguments[strings.TrimSuffix(address, "."+b.Labels[1])] {
					if expr := b.Expr(name); expr != nil {
						visit(b, expr, "")
					}
				}
			}
			for _, attr := range b.AllAttributes() {
				eachCall(attr.Expr, func(call *hclsyntax.FunctionCallExpr) {
					if slices.Contains(fileFunctions, strings.TrimPrefix(call.Name, "core::")) && len(call.Args) > 0 {
						visit(b, call.Args[0], strings.TrimPrefix(call.Name, "core::"))
					}
				})
			}
		}
	}
}

func (s *Scope) fileRead(expr hcl.Expression) (FileRead, bool) {
	read := FileRead{Module: s.Module, Range: expr.Range()}
	path, known := AsString(s.Eval(expr))
	if template, ok := expr.(*hclsyntax.TemplateExpr); ok && !known {
		for _, part := range template.Parts {
			text, ok := AsString(s.Eval(part))
			if !ok {
				break
			}
			path += text
		}
		path, read.Folder = path[:strings.LastIndexByte(path, '/')+1], true
	}
	read.Path = s.run.tree.resolve(path)
	return read, path != "" && !strings.HasPrefix(path, "~")
}

// Sources lists, as sorted absolute paths, the local files that the tree is made of and the
// folders of which any file may be read. It includes the folder of a local module that is missing.
// Values are those of [EvalOptions], and may be nil.
func (t *Tree) Sources(values map[string]cty.Value) (files, folders []string) {
	fileSet, folderSet := map[string]bool{}, map[string]bool{}
	for m := range t.Modules() {
		if m.Remote {
			continue
		}
		for _, file := range m.Files {
			fileSet[file.Path] = true
		}
		for name, call := range m.Calls {
			if m.Children[name] == nil && IsLocalSource(call.Source) {
				folderSet[filepath.Join(m.Dir, call.Source)] = true
			}
		}
	}
	for _, read := range t.Evaluate(EvalOptions{Values: values}).FilesRead() {
		if read.Folder {
			folderSet[read.Path] = true
		} else {
			fileSet[read.Path] = true
		}
	}
	return slices.Sorted(maps.Keys(fileSet)), slices.Sorted(maps.Keys(folderSet))
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
