//go:build unix

package script

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"stackrun/internal/capacity"
	"stackrun/internal/testenv"
)

// Suite is the set of scripts that one make target runs. A script joins one with "# suite: NAME".
type Suite string

// The suites. All but the first need large tools, and are behind a build tag of the same name.
const (
	Core   Suite = "core"
	AWS    Suite = "aws"
	GitLab Suite = "gitlab"
)

// noEngine is the engine of a script that runs with none on PATH.
const noEngine = "none"

// header is what a script says of itself in comment lines.
type header struct {
	engines []string
	suite   Suite
	tools   []string
}

// Run runs the suite's scripts in parallel, as subtests named AREA/SCRIPT/ENGINE.
func Run(t *testing.T, suite Suite) {
	t.Helper()
	root := filepath.Join(testenv.Root(t), "testdata", "script")
	err := filepath.WalkDir(root, func(file string, _ fs.DirEntry, err error) error {
		name, isScript := strings.CutSuffix(strings.TrimPrefix(file, root+"/"), ".txtar")
		if err != nil || !isScript {
			return err
		}
		head, err := readHeader(file)
		if err != nil {
			t.Run(name, func(t *testing.T) { t.Fatal(err) })
		} else if head.suite == suite {
			for _, engine := range head.engines {
				t.Run(name+"/"+engine, func(t *testing.T) {
					t.Parallel()
					testscript.RunT(inline{t}, params(t, file, engine, head.tools))
				})
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func readHeader(file string) (header, error) {
	archive, err := txtar.ParseFile(file)
	if err != nil {
		return header{}, err
	}
	head := header{engines: []string{"tofu", "terraform"}, suite: Core}
	for line := range strings.Lines(string(archive.Comment)) {
		key, value, _ := strings.Cut(line, ":")
		value = strings.TrimSpace(value)
		switch key {
		case "# engine":
			if !slices.Contains([]string{"tofu", "terraform", noEngine}, value) {
				return header{}, fmt.Errorf("%s: the engine is tofu, terraform or none, not %q", file, value)
			}
			head.engines = []string{value}
		case "# suite":
			if head.suite = Suite(value); !slices.Contains([]Suite{Core, AWS, GitLab}, head.suite) {
				return header{}, fmt.Errorf("%s: there is no suite %q", file, value)
			}
		case "# needs":
			head.tools = append(head.tools, strings.Fields(value)...)
		}
	}
	return head, nil
}

func params(t *testing.T, file, engine string, tools []string) testscript.Params {
	t.Helper()
	deadline, _ := t.Deadline()
	return testscript.Params{
		Files:              []string{file},
		Deadline:           deadline,
		RequireUniqueNames: true,
		Cmds:               commands,
		Setup:              func(env *testscript.Env) error { return setUp(env, engine, tools) },
		Condition: func(name string) (bool, error) {
			switch name {
			case "tofu", "terraform":
				return name == engine, nil
			case "spare-memory":
				return capacity.SpareMemory(1), nil
			}
			return false, fmt.Errorf("unknown condition %q", name)
		},
	}
}

var commands = map[string]func(*testscript.TestScript, bool, []string){
	"await":    positive(await),
	"contains": contains,
	"exits":    positive(exits),
	"expect":   positive(expect),
	"finish":   positive(finish),
	"json":     jsonCommand,
	"moto":     positive(moto),
	"replace":  positive(replace),
	"report":   report,
	"resize":   positive(resize),
	"send":     positive(send),
	"serve":    positive(serve),
	"signal":   positive(signal),
	"spy":      positive(spy),
	"start":    positive(start),
	"state":    state,
	"unit":     positive(unit),
}

// positive makes a command that cannot be negated.
func positive(run func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command cannot be negated")
		}
		run(ts, args)
	}
}

// session is what the commands of one run of a script share.
type session struct {
	t testing.TB
	// engine is the real engine's path, behind any spy.
	engine  string
	started *process
}

type sessionKey struct{}

func sessionOf(ts *testscript.TestScript) *session {
	s, _ := ts.Value(sessionKey{}).(*session)
	return s
}

func setUp(env *testscript.Env, engine string, tools []string) error {
	t, ok := env.T().(testing.TB)
	if !ok {
		return fmt.Errorf("%T is not a testing.TB", env.T())
	}
	s := &session{t: t}
	programs := []string{testenv.Stackrun(t), filepath.Join(testenv.Root(t), "internal", "testenv", "script", "wait-for")}
	if engine != noEngine {
		s.engine = testenv.Tool(t, engine)
		programs = append(programs, s.engine)
		env.Setenv("ENGINE", engine)
	}
	for _, tool := range tools {
		programs = append(programs, testenv.Tool(t, tool))
	}
	env.Vars = append(env.Vars, testenv.Env(t, programs...)...)
	env.Setenv("REPO", testenv.Root(t))
	env.Setenv("MIRROR", testenv.Mirror(t))
	env.Setenv("STACKRUN", testenv.Stackrun(t))
	env.Setenv("TOFU", testenv.Tofu(t).Path)
	env.Setenv("TERRAFORM", testenv.Terraform(t).Path)
	env.Setenv("TERRAGRUNT", testenv.Terragrunt(t))
	env.Values[sessionKey{}] = s
	return nil
}

// inline has testscript run a script in the subtest that we named, not in one of its own.
type inline struct{ *testing.T }

func (inline) Parallel()                               {}
func (inline) Verbose() bool                           { return testing.Verbose() }
func (i inline) Run(_ string, test func(testscript.T)) { test(i) }
