package capacity

import (
	"testing"
	"testing/fstest"
)

func TestTheTightestLimitCounts(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		want  int64
	}{
		"no limit": {map[string]string{"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "max\n"}, 8 << 20},
		"a parent's limit, less what cannot be reclaimed": {map[string]string{
			"proc/self/cgroup":                "0::/ci/job\n",
			"sys/fs/cgroup/ci/job/memory.max": "max\n",
			"sys/fs/cgroup/ci/memory.max":     "5000\n",
			"sys/fs/cgroup/ci/memory.current": "3000\n",
			"sys/fs/cgroup/ci/memory.stat":    "anon 2000\ninactive_file 1000\n",
		}, 3000},
		"the older layout in a container": {map[string]string{
			"proc/self/cgroup":                           "5:cpu:/docker/x\n4:memory:/docker/x\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "5000\n",
			"sys/fs/cgroup/memory/memory.usage_in_bytes": "1000\n",
		}, 4000},
	} {
		root := fstest.MapFS{"proc/meminfo": {Data: []byte("MemTotal: 99999 kB\nMemAvailable:    8192 kB\n")}}
		for file, text := range c.files {
			root[file] = &fstest.MapFile{Data: []byte(text)}
		}
		if got, ok := available(root); !ok || got != c.want {
			t.Errorf("%s: got %d, %v; want %d", name, got, ok, c.want)
		}
	}
	if _, ok := available(fstest.MapFS{}); ok {
		t.Error("a system without /proc gave a figure")
	}
}

func TestMemoryIsSpareFromTwoGigabytesAUnit(t *testing.T) {
	root := fstest.MapFS{"proc/meminfo": {Data: []byte("MemAvailable: 8388608 kB\n")}}
	if !spareMemory(root, 4) || spareMemory(root, 5) {
		t.Error("8 GB should leave room for four units and not for five")
	}
	root["proc/self/cgroup"] = &fstest.MapFile{Data: []byte("0::/\n")}
	root["sys/fs/cgroup/memory.max"] = &fstest.MapFile{Data: []byte("2000000000\n")}
	if spareMemory(root, 1) {
		t.Error("a container with under 2 GB has memory to spare")
	}
	if spareMemory(fstest.MapFS{}, 1) {
		t.Error("a system without /proc has memory to spare")
	}
}
