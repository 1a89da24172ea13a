package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

// A child's files are looked at less and less often while it is silent, as it is for most of a plan.
const (
	shortestPause = 32 * time.Millisecond
	longestPause  = 8 * shortestPause
)

// nextBeat fires at the clock's next multiple of the pause, so that all followers wake together:
// waking costs more than looking does.
func nextBeat(pause time.Duration) <-chan time.Time {
	now := time.Now()
	return time.After(now.Truncate(pause).Add(pause).Sub(now))
}

// follower copies what a child appends to a private file.
type follower struct {
	file   *os.File
	to     io.Writer
	offset int64
	err    error
}

// followOutput points the child's output at private files, and copies from them to the writers that
// it had. stop copies the rest and removes the files.
func followOutput(cmd *exec.Cmd) (stop func() error, err error) {
	var followers []*follower
	closeAll := func() (err error) {
		for _, f := range followers {
			err = errors.Join(err, f.err)
			_ = f.file.Close()
			_ = os.Remove(f.file.Name())
		}
		return err
	}
	for _, stream := range []*io.Writer{&cmd.Stdout, &cmd.Stderr} {
		if *stream == nil {
			continue
		}
		file, err := privateFile()
		if err != nil {
			return nil, errors.Join(fmt.Errorf("making a file for the output of %s: %w", cmd.Args[0], err), closeAll())
		}
		followers = append(followers, &follower{file: file, to: *stream})
		*stream = file
	}

	exited, drained := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(drained)
		buffer := make([]byte, 32<<10)
		for last, pause := false, shortestPause; !last; {
			select {
			case <-exited:
				last = true
			case <-nextBeat(pause):
			}
			pause = min(2*pause, longestPause)
			for _, f := range followers {
				if f.catchUp(buffer) {
					pause = shortestPause
				}
			}
		}
	}()
	return func() error {
		close(exited)
		<-drained
		return closeAll()
	}, nil
}

// catchUp reports whether there was anything new.
func (f *follower) catchUp(buffer []byte) bool {
	info, err := f.file.Stat()
	if f.err != nil || err != nil {
		return false
	}
	if info.Size() < f.offset {
		f.offset = 0 // a script that writes with "> /dev/stderr" empties the file
	}
	n, err := io.CopyBuffer(f.to, io.NewSectionReader(f.file, f.offset, info.Size()-f.offset), buffer)
	f.offset += n
	f.err = err
	return n > 0
}

// privateFile opens a file for appending that, where the system allows it, has no name: nothing is
// left of it even if we are killed.
func privateFile() (*os.File, error) {
	created, err := os.CreateTemp("", "stackrun-output-")
	if err != nil {
		return nil, err
	}
	_ = created.Close()
	defer func() { _ = os.Remove(created.Name()) }()
	return os.OpenFile(created.Name(), os.O_RDWR|os.O_APPEND, 0)
}
