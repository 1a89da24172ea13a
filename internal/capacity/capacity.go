// Package capacity says how many units this machine can work on at once, and whether they leave
// memory to spare. It imports nothing of stackrun.
package capacity

import (
	"io/fs"
	"os"
	"path"
	"runtime"
	"strconv"
	"strings"
)

const (
	// perUnit is the memory of an engine with one large provider, such as AWS.
	perUnit = 768 << 20
	// Plans mostly wait on the network, so many share a core. Past this, providers take so long to
	// start that the engine gives up on them.
	perCore     = 4
	leastByCore = 16
	// unmeasured is the limit where the system does not say how much memory is free.
	unmeasured = 8
	// roomPerUnit is twice what such an engine takes when it collects garbage half as often.
	roomPerUnit = 2 << 30
)

// Parallelism returns the default limit on units at work.
func Parallelism() int {
	memory, ok := available(os.DirFS("/"))
	if !ok {
		return unmeasured
	}
	return int(max(1, min(memory/perUnit, int64(max(leastByCore, perCore*runtime.GOMAXPROCS(0))))))
}

// SpareMemory reports whether so many units could each take far more memory than is usual, beside
// all that runs now.
func SpareMemory(units int) bool { return spareMemory(os.DirFS("/"), units) }

func spareMemory(root fs.FS, units int) bool {
	memory, ok := available(root)
	return ok && memory/roomPerUnit >= int64(units)
}

// available returns the least of the system's free memory and the room left in each control group
// that this process is in.
func available(root fs.FS) (int64, bool) {
	kilobytes, ok := field(root, "proc/meminfo", "MemAvailable:")
	if !ok {
		return 0, false
	}
	least := kilobytes << 10
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		parts := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(parts) != 3 {
			continue
		}
		layout, ok := layouts[parts[1]]
		if !ok {
			continue
		}
		// A parent's limit binds too, and in a container the group's own path may not be mounted.
		for dir := path.Join(layout.mount, parts[2]); strings.HasPrefix(dir, layout.mount); dir = path.Dir(dir) {
			if limit, ok := field(root, path.Join(dir, layout.limit), ""); ok {
				used, _ := field(root, path.Join(dir, layout.usage), "")
				cache, _ := field(root, path.Join(dir, "memory.stat"), layout.reclaimable)
				least = min(least, limit-max(used-cache, 0))
			}
		}
	}
	return least, true
}

// layouts are the files of both versions of control groups, by the controller that names them.
var layouts = map[string]struct{ mount, limit, usage, reclaimable string }{
	"":       {"sys/fs/cgroup", "memory.max", "memory.current", "inactive_file "},
	"memory": {"sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file "},
}

// field returns the number after prefix on the first line of the file that starts with it.
func field(root fs.FS, file, prefix string) (int64, bool) {
	text, _ := fs.ReadFile(root, file)
	for line := range strings.Lines(string(text)) {
		if rest, ok := strings.CutPrefix(line, prefix); ok {
			number, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
			n, err := strconv.ParseInt(number, 10, 64)
			return n, err == nil
		}
	}
	return 0, false
}
