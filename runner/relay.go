package runner

import (
	"io"

	"stackrun/internal/engine"
	"stackrun/internal/proc"
	"stackrun/runner/result"
)

// relay returns streams that show a process's lines as they come, and what to call after the last.
func (w *workspace) relay(stdout result.Stream) (engine.Streams, func()) {
	out, errs := w.run.events.writer(w.unit.name, stdout), w.run.events.writer(w.unit.name, result.Stderr)
	return engine.Streams{Stdout: out, Stderr: errs}, func() {
		out.Flush()
		errs.Flush()
	}
}

// relayEngine is relay, but the engine's errors wait for its end. Only the whole text shows a secret
// that is wrapped over lines, and lets us point at the user's files.
func (w *workspace) relayEngine(args engine.Args) (engine.Streams, func()) {
	stream := result.Stdout
	if args.On("json") {
		stream = result.Diff // it is what the user asked for
	}
	events, name := w.run.events, w.unit.name
	out := proc.NewLineWriter(func(line string) { events.line(name, stream, w.unit.withUserFiles(line)) })
	held, holding := &proc.Tail{}, false
	errs := proc.NewLineWriter(func(line string) {
		if holding = holding || engine.OpensError(line); holding {
			_, _ = io.WriteString(held, line+"\n")
		} else {
			events.line(name, result.Stderr, line)
		}
	})
	return engine.Streams{Stdout: out, Stderr: errs}, func() {
		out.Flush()
		errs.Flush()
		events.text(name, result.Stderr, w.unit.withUserFiles(held.String()))
	}
}

// relayedError is a failure whose standard error the user has seen as it was printed.
type relayedError struct{ error }

func (e relayedError) Unwrap() error { return e.error }

func relayed(err error) error {
	if err == nil {
		return nil
	}
	return relayedError{err}
}
