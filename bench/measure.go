//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

// contender is one way to do the work of a case.
type contender struct {
	name string
	// reset, if set, runs untimed before each run.
	reset func()
	// run does the work and returns the tool's peak memory in bytes, or 0 for the floor.
	run func() int64
}

type sample struct {
	wall   time.Duration
	memory int64
	// starts counts engine processes by command.
	starts map[string]int
}

// race runs the contenders in turn, so that a slow spell of the machine falls on all of them. The
// order rotates, and the first round only warms caches.
func (l *lab) race(contenders []contender) [][]sample {
	samples := make([][]sample, len(contenders))
	for round := range 1 + l.runs {
		for turn := range contenders {
			i := (round + turn) % len(contenders)
			if s := l.measure(contenders[i]); round > 0 {
				samples[i] = append(samples[i], s)
			}
		}
	}
	return samples
}

func (l *lab) measure(c contender) sample {
	if c.reset != nil {
		c.reset()
	}
	l.must(os.WriteFile(l.starts, nil, 0o600))
	began := time.Now()
	s := sample{memory: c.run(), starts: map[string]int{}}
	s.wall = time.Since(began)
	starts, err := os.ReadFile(l.starts)
	l.must(err)
	for command := range strings.FieldsSeq(string(starts)) {
		s.starts[strings.TrimLeft(command, "-")]++
	}
	return s
}

// command is a program to run, and the exit code that shows that it did the expected work.
type command struct {
	dir  string
	args []string
	// env is laid over the lab's.
	env  []string
	code int
}

// exec runs a command and returns its peak memory.
func (l *lab) exec(c command) int64 {
	memory, err := l.try(c, true)
	l.must(err)
	return memory
}

// execAll runs each list of commands in order, and up to limit lists at once.
func (l *lab) execAll(lists [][]command, limit int) {
	var group errgroup.Group
	group.SetLimit(limit)
	for _, list := range lists {
		group.Go(func() error {
			for _, c := range list {
				if _, err := l.try(c, false); err != nil {
					return err
				}
			}
			return nil
		})
	}
	l.must(group.Wait())
}

func (l *lab) try(c command, watchMemory bool) (memory int64, err error) {
	// A file, because reading a pipe would take a share of the cores.
	output, err := os.CreateTemp(l.dir, "output")
	if err != nil {
		return 0, err
	}
	defer os.Remove(output.Name())
	defer output.Close()
	cmd := exec.CommandContext(l.ctx, c.args[0], c.args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = c.dir, slices.Concat(l.env, c.env), output, output
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	exited, peak := make(chan struct{}), make(chan int64, 1)
	if watchMemory {
		go func() { peak <- peakMemory(cmd.Process.Pid, exited) }()
	}
	_ = cmd.Wait() // the exit code is checked below
	close(exited)
	if got := cmd.ProcessState.ExitCode(); got != c.code {
		printed, _ := os.ReadFile(output.Name())
		return 0, fmt.Errorf("%s: exit code %d, want %d:\n%s", strings.Join(c.args, " "), got, c.code, printed[max(0, len(printed)-3000):])
	}
	if !watchMemory {
		return 0, nil
	}
	if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok && runtime.GOOS == "darwin" {
		return int64(usage.Maxrss), nil //nolint:unconvert // it has 32 bits on some systems
	}
	return <-peak, nil
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMemory follows Linux's high-water mark of one process. The figure that wait gives would be
// that of its largest descendant, which is an engine or a provider. Looking takes time from the tool
// and not from the floor, so it is done once in each hundredth of the time so far.
func peakMemory(pid int, exited <-chan struct{}) (bytes int64) {
	for began := time.Now(); ; {
		select {
		case <-exited:
			return bytes
		case <-time.After(max(5*time.Millisecond, time.Since(began)/100)):
		}
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		if match := highWaterMark.FindSubmatch(status); match != nil {
			kilobytes, _ := strconv.ParseInt(string(match[1]), 10, 64)
			bytes = kilobytes << 10
		}
	}
}
