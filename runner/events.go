package runner

import (
	"io"
	"strings"
	"sync"

	"stackrun/internal/proc"
	"stackrun/internal/secret"
	"stackrun/runner/result"
	"stackrun/stack/addr"
)

// emitter sends events one at a time, with secrets masked.
type emitter struct {
	send    func(result.Event)
	secrets *secret.Masker
	mu      sync.Mutex
}

// together lets do send events that no other unit's come between. It must not call
// the emitter again.
func (e *emitter) together(do func(send func(result.Event)) error) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.send == nil {
		return do(func(result.Event) {})
	}
	return do(e.send)
}

func (e *emitter) emit(event result.Event) {
	_ = e.together(func(send func(result.Event)) error {
		send(event)
		return nil
	})
}

func (e *emitter) notice(u addr.Unit, level result.Level, text string) {
	e.emit(result.Notice{Unit: u, Level: level, Text: e.secrets.Mask(text)})
}

// text sends a whole text as one piece. It is masked whole, as the engine may wrap a secret.
func (e *emitter) text(u addr.Unit, stream result.Stream, text string) {
	text = e.secrets.Mask(strings.Trim(text, "\r\n"))
	_ = e.together(func(send func(result.Event)) error {
		for line := range strings.Lines(text) {
			send(result.Line{Unit: u, Stream: stream, Text: strings.TrimRight(line, "\r\n")})
		}
		return nil
	})
}

// writer turns each line that is written to it into an event.
func (e *emitter) writer(u addr.Unit, stream result.Stream) *proc.LineWriter {
	return proc.NewLineWriter(func(text string) { e.line(u, stream, text) })
}

func (e *emitter) line(u addr.Unit, stream result.Stream, text string) {
	e.emit(result.Line{Unit: u, Stream: stream, Text: e.secrets.Mask(text)})
}

// data sends what the user asked for, unaltered and in one piece.
func (e *emitter) data(u addr.Unit, from io.Reader) error {
	return e.together(func(send func(result.Event)) error {
		_, err := io.Copy(dataWriter{u, send}, from)
		return err
	})
}

type dataWriter struct {
	unit addr.Unit
	send func(result.Event)
}

func (w dataWriter) Write(p []byte) (int, error) {
	w.send(result.Data{Unit: w.unit, Bytes: p})
	return len(p), nil
}
