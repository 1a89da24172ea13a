package engine

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"stackrun/internal/proc"
)

// Engine runs commands in one folder. It is a plain value: copy it to change a field.
type Engine struct {
	Binary *Binary
	// Launcher, if set, is a program and its arguments that is started in the engine's place and
	// given the engine's arguments.
	Launcher []string
	Dir      string
	// Env is the child's whole environment.
	Env proc.Env
	// Renew, if set, gives variables to lay over Env before each start, as credentials expire.
	Renew func(context.Context) (map[string]string, error)
	Color bool
	// Inherit lists open files that the engine keeps open while it lives.
	Inherit []*os.File
	// TempDir is where plan files are kept until they are closed. Empty means the system's.
	TempDir string
	// Progress, if set, learns of each resource that a plan or an apply turns to.
	Progress func(address string)
	// SpareMemory, if set, says whether a plan that starts now may take more memory to end sooner.
	SpareMemory func() bool
	// Log, if set, receives the standard error of commands that are given no stream for it.
	Log io.Writer
}

// Streams receive what an engine prints. Nil discards it.
type Streams struct{ Stdout, Stderr io.Writer }

// Run runs any command. If the engine exits with an error, the error is a [*CommandError].
func (e Engine) Run(ctx context.Context, args []string, streams Streams) error {
	spec, err := e.spec(ctx, args)
	if err != nil {
		return err
	}
	if streams.Stderr == nil {
		streams.Stderr = e.Log
	}
	var stderr, errorMessages proc.Tail
	if printsMessages(args) {
		streams.Stdout = tee(errorsAsText(&errorMessages), streams.Stdout)
	}
	spec.Durable, spec.Stdout, spec.Stderr = true, streams.Stdout, tee(&stderr, streams.Stderr)
	err = proc.Run(ctx, spec)
	return e.failure(args, err, stderr.String()+errorMessages.String())
}

// RunAttached runs a command that may ask the user questions.
func (e Engine) RunAttached(ctx context.Context, args []string, stdin *os.File, streams Streams) error {
	spec, err := e.spec(ctx, args)
	if err != nil {
		return err
	}
	spec.Stdout, spec.Stderr = streams.Stdout, streams.Stderr
	return e.failure(args, proc.RunAttached(ctx, spec, stdin), "")
}

func (e Engine) spec(ctx context.Context, args []string) (proc.Spec, error) {
	spec := proc.Spec{Path: e.Binary.Path, Args: args, Dir: e.Dir, Env: e.Env, Inherit: e.Inherit}
	if !e.Color {
		spec.Args = withoutColor(args)
	}
	if len(e.Launcher) > 0 {
		spec.Path, spec.Args = e.Launcher[0], slices.Concat(e.Launcher[1:], spec.Args)
	}
	if e.Renew != nil {
		renewed, err := e.Renew(ctx)
		if err != nil {
			return spec, err
		}
		spec.Env = spec.Env.With(renewed)
	}
	return spec, nil
}

func (e Engine) failure(args []string, err error, stderr string) error {
	var exit *proc.ExitError
	if !errors.As(err, &exit) {
		return err
	}
	return &CommandError{
		Program: e.Binary.Name(), Command: Command(args), Code: exit.Code,
		Stderr: stderr, Diagnostics: ParseDiagnostics(stderr),
	}
}

func tee(first, second io.Writer) io.Writer {
	if second == nil {
		return first
	}
	return io.MultiWriter(first, second)
}
