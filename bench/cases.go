//go:build unix

package main

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"stackrun/internal/capacity"
	"stackrun/internal/engine"
	"stackrun/internal/testenv"
)

type benchmark struct {
	name string
	// tools are needed beside the engine, Terragrunt and the null provider.
	tools   []string
	prepare func(*lab) contest
}

// contest is a case that is ready to run. The first contender is the one that is judged.
type contest struct {
	title      string
	contenders []contender
}

var benchmarks = []benchmark{
	{"chain", []string{"provider-external"}, chain},
	{"chain-changed", []string{"provider-external"}, chainChanged},
	{"layers", nil, layers},
	{"edited", nil, edited},
	{"apply", nil, firstApply},
	{"reviewed", nil, reviewedApply},
	{"find", nil, find},
	{"scale", nil, scale},
	{"changed", nil, changed},
	{"help", nil, help},
	{"flood", nil, flood},
	{"aws", []string{"provider-aws", "moto_server"}, aws},
}

const parallelism = 4

var (
	limited   = []string{"--parallelism", strconv.Itoa(parallelism)}
	planArgs  = []string{"plan", "-detailed-exitcode"}
	applyArgs = []string{"apply", "-auto-approve"}
	findArgs  = []string{"find", "--json", "--dependencies", "--dag"}
)

// tool is stackrun or Terragrunt. The two are given the same command lines.
type tool struct{ name, path string }

func (l *lab) stackrun() tool   { return tool{"stackrun", testenv.Stackrun(l)} }
func (l *lab) terragrunt() tool { return tool{"terragrunt", testenv.Terragrunt(l)} }
func (l *lab) both() []tool     { return []tool{l.stackrun(), l.terragrunt()} }

func (t tool) in(dir string, args ...string) command {
	return command{dir: dir, args: append([]string{t.path}, args...)}
}

func (t tool) runAll(dir string, flags, engineArgs []string) command {
	if t.name == "terragrunt" {
		// Its shared cache crashes parallel inits now and then, and a local mirror needs none.
		flags = append([]string{"--no-auto-provider-cache-dir"}, flags...)
	}
	return t.in(dir, slices.Concat([]string{"run", "--all", "--non-interactive"}, flags, []string{"--"}, engineArgs)...)
}

func (l *lab) timed(name string, c command) contender {
	return contender{name: name, run: func() int64 { return l.exec(c) }}
}

// planner has a tool apply a copy of its own, and then times its plans.
func (l *lab) planner(t tool, s shape, flags []string) contender {
	dir := l.write(t.name, s.files())
	l.exec(t.runAll(dir, flags, applyArgs))
	return l.timed(t.name, t.runAll(dir, flags, planArgs))
}

// applier times a tool's apply of a fresh copy.
func (l *lab) applier(name string, t tool, s shape, flags []string) contender {
	c := l.timed(name, t.runAll(filepath.Join(l.dir, "fresh"), flags, applyArgs))
	c.reset = func() { l.write("fresh", s.files()) }
	return c
}

// bare times the engine alone in every unit, in no order.
func (l *lab) bare(s shape, limit int, commands ...[]string) contender {
	var lists [][]command
	for _, u := range s.units {
		var list []command
		for _, args := range commands {
			c := tool{path: l.enginePath}.in(filepath.Join(l.dir, "bare", u.path), args...)
			if args[0] == "plan" && capacity.SpareMemory(limit) {
				// As under stackrun, whose own cost the saving would otherwise hide.
				c.env = []string{"GOGC=" + engine.SpareGCPercent}
			}
			list = append(list, c)
		}
		lists = append(lists, list)
	}
	return contender{name: "floor", run: func() int64 {
		l.execAll(lists, limit)
		return 0
	}}
}

func (l *lab) bareApplier(s shape, limit int) contender {
	c := l.bare(s, limit, []string{"init"}, applyArgs)
	c.reset = func() { l.write("bare", s.bareFiles()) }
	return c
}

func (l *lab) barePlanner(s shape, limit int) contender {
	l.measure(l.bareApplier(s, limit))
	return l.bare(s, limit, planArgs)
}

func (l *lab) slowChain() (s shape, title string) {
	n, wait := l.scaled(10, 2), 2*min(1, l.size)
	return layered(l.seed, n, n, slowModule(wait)), fmt.Sprintf("a chain of %d units whose every plan waits %g s", n, wait)
}

func chain(l *lab) contest {
	s, title := l.slowChain()
	ours := l.planner(l.stackrun(), s, nil)
	// This is what a machine without spare memory gets.
	tight := l.stackrun().runAll(filepath.Join(l.dir, ours.name), nil, planArgs)
	tight.env = []string{"GOGC=100"}
	return contest{"no-change plan of " + title + ", default flags", []contender{
		ours, l.planner(l.terragrunt(), s, nil), l.barePlanner(s, len(s.units)), l.timed("stackrun, GOGC=100", tight),
	}}
}

// chainChanged is the worst case for early plans: every one is thrown away.
func chainChanged(l *lab) contest {
	s, title := l.slowChain()
	dir := l.write("stack", s.files())
	l.exec(l.stackrun().runAll(dir, nil, applyArgs))
	testenv.WriteFiles(l, dir, s.edited())
	early, late := l.stackrun().runAll(dir, nil, planArgs), l.stackrun().runAll(dir, []string{"--no-speculate"}, planArgs)
	early.code, late.code = 2, 2
	return contest{"plan of " + title + ", after a change that replaces them all", []contender{
		l.timed("stackrun", early), l.timed("--no-speculate", late),
	}}
}

func (l *lab) smallUnits(n int) shape { return layered(l.seed, l.scaled(n, 2), 5, smallModule) }

func layers(l *lab) contest {
	s := l.smallUnits(60)
	return contest{fmt.Sprintf("no-change plan of %d small units in 5 layers, parallelism %d", len(s.units), parallelism), []contender{
		l.planner(l.stackrun(), s, limited), l.planner(l.terragrunt(), s, limited), l.barePlanner(s, parallelism),
	}}
}

// edited is where a true plan costs most: Terragrunt plans each unit on stale outputs, and we preview it.
func edited(l *lab) contest {
	s := l.smallUnits(20)
	c := contest{title: fmt.Sprintf("plan of %d small units after an edit that replaces them all, parallelism %d", len(s.units), parallelism)}
	for _, t := range l.both() {
		dir := l.write(t.name, s.files())
		l.exec(t.runAll(dir, limited, applyArgs))
		testenv.WriteFiles(l, dir, environment("renamed"))
		plan := t.runAll(dir, limited, planArgs)
		plan.code = 2
		c.contenders = append(c.contenders, l.timed(t.name, plan))
	}
	return c
}

// reviewedApply is the price of the gate. Without mocks, Terragrunt cannot plan a new stack at all.
func reviewedApply(l *lab) contest {
	s := l.smallUnits(20)
	unseen := l.applier("--auto-approve", l.stackrun(), s, limited)
	run := func(args ...string) int64 {
		return l.exec(l.stackrun().in(filepath.Join(l.dir, "fresh"), slices.Concat(args, limited)...))
	}
	reviewed := contender{name: "reviewed", reset: unseen.reset, run: func() int64 {
		return max(run("plan", "--out-dir", "plan"), run("apply", "--plan", "plan"))
	}}
	return contest{fmt.Sprintf("plan --out-dir and apply --plan of %d new small units, parallelism %d", len(s.units), parallelism), []contender{reviewed, unseen}}
}

func firstApply(l *lab) contest {
	s := l.smallUnits(60)
	return contest{fmt.Sprintf("first apply of %d small units in 5 layers, parallelism %d", len(s.units), parallelism), []contender{
		l.applier("stackrun", l.stackrun(), s, limited), l.applier("terragrunt", l.terragrunt(), s, limited), l.bareApplier(s, parallelism),
	}}
}

func find(l *lab) contest {
	s := l.smallUnits(10_000)
	dir := l.write("stack", s.files())
	read := func() int64 {
		l.must(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				_, err = os.ReadFile(path)
			}
			return err
		}))
		return 0
	}
	return contest{fmt.Sprintf("%s in %d units", strings.Join(findArgs, " "), len(s.units)), []contender{
		l.timed("stackrun", l.stackrun().in(dir, findArgs...)), l.timed("terragrunt", l.terragrunt().in(dir, findArgs...)),
		{name: "floor", run: read},
	}}
}

func scale(l *lab) contest {
	c := contest{title: "stackrun's find in ten times the units"}
	for _, n := range []int{10_000, 1_000} {
		s := l.smallUnits(n)
		name := fmt.Sprint(len(s.units), " units")
		c.contenders = append(c.contenders, l.timed(name, l.stackrun().in(l.write(name, s.files()), findArgs...)))
	}
	return c
}

func changed(l *lab) contest {
	s := l.smallUnits(10_000)
	dir := l.write("stack", s.files())
	git := tool{path: testenv.SystemProgram(l, "git")}
	l.exec(git.in(dir, "init"))
	l.exec(git.in(dir, "add", "."))
	// Git would otherwise pack this many objects in the background, during the timed runs.
	commit := git.in(dir, "-c", "gc.auto=0", "-c", "maintenance.auto=false", "commit", "--quiet", "--all", "--message", "Edit")
	l.exec(commit)
	testenv.WriteFiles(l, dir, s.edited())
	l.exec(commit)
	return contest{fmt.Sprintf("stackrun selects what one commit changed among %d units", len(s.units)), []contender{
		l.timed("list --changed", l.stackrun().in(dir, "list", "--changed", "HEAD~1")), l.timed("find", l.stackrun().in(dir, findArgs...)),
	}}
}

func help(l *lab) contest {
	c := contest{title: "--help"}
	for _, t := range l.both() {
		c.contenders = append(c.contenders, l.timed(t.name, t.in(l.dir, "--help")))
	}
	return c
}

func flood(l *lab) contest {
	const units = 2
	c := contest{title: "stackrun's apply of two units whose engines print a flood, with JSON and HTML reports"}
	flags := []string{"--report", "run.json", "--report", "run.html"}
	for _, megabytes := range []int{100, 1} {
		lines := l.scaled(megabytes*1000/units, 1)
		name := fmt.Sprintf("%g MB", float64(lines*units)/1000)
		c.contenders = append(c.contenders, l.applier(name, l.stackrun(), layered(l.seed, units, 1, noisyModule(lines)), flags))
	}
	return c
}

func aws(l *lab) contest {
	moto := testenv.StartMoto(l)
	l.env = append(l.env, moto.Env()...)
	s := layered(l.seed, l.scaled(6, 2), 3, awsModule)
	c := contest{title: fmt.Sprintf("no-change plan of %d units on the AWS provider with S3 state, against moto, parallelism %d", len(s.units), parallelism)}
	for _, t := range l.both() {
		request, err := http.NewRequestWithContext(l.ctx, http.MethodPut, moto.URL+"/"+t.name, nil)
		l.must(err)
		response, err := http.DefaultClient.Do(request)
		l.must(err)
		l.must(response.Body.Close())
		own := s
		// Each tool has its own bucket, and its own names in the one emulated account.
		own.root, own.module = s3State(t.name), strings.Replace(s.module, `"/${`, `"/`+t.name+"/${", 1)
		c.contenders = append(c.contenders, l.planner(t, own, limited))
	}
	c.contenders = append(c.contenders, l.barePlanner(s, parallelism))
	return c
}
