package runner

import (
	"context"
	"slices"
	"time"

	"stackrun/internal/sched"
	"stackrun/internal/verb"
	"stackrun/runner/result"
	"stackrun/stack/addr"
)

// schedule says who may start when.
type schedule struct {
	limit        int
	failFast     bool
	ignoreErrors bool
	ignoreOrder  bool
	earlyPlans   bool
}

type order int

const (
	dependenciesFirst order = iota
	dependentsFirst
	unordered
)

func orderFor(destroy bool) order {
	if destroy {
		return dependentsFirst
	}
	return dependenciesFirst
}

// pass is one walk over the selected units.
type pass struct {
	command verb.Verb
	order   order
	// work fills in the unit's outcome. With an error, the unit has failed.
	work func(context.Context, *unit, *result.Unit) error
	// early, if set, may do a part of the work while the unit waits for its turn.
	early earlyFunc
}

func (r *run) walk(ctx context.Context, p pass) {
	graph := r.graph(p.order)
	for _, u := range graph.Keys {
		u.startPass()
	}
	started := result.PassStarted{Command: string(p.command), Units: r.selectedNames()}
	if p.order == dependentsFirst {
		slices.Reverse(started.Units)
	}
	r.events.emit(started)

	opts := sched.Options[*unit]{Limit: r.schedule.limit, FailFast: r.schedule.failFast, IgnoreErrors: r.schedule.ignoreErrors, Skipped: skip}
	if p.early != nil {
		opts.Early = func(ctx context.Context, u *unit) {
			if u.selected && u.excluded == "" {
				u.workAhead(ctx, p.early)
			}
		}
	}
	sched.Run(ctx, graph, opts, p.turn)
	r.slowest = slowestPath(graph)
}

// graph holds the selected units and all that they need, since order holds through the others.
func (r *run) graph(o order) sched.Graph[*unit] {
	if o == unordered || r.schedule.ignoreOrder {
		return sched.Graph[*unit]{Keys: r.selected, Needs: func(*unit) []*unit { return nil }}
	}
	units := slices.Clone(r.selected)
	needs, seen := map[*unit][]*unit{}, map[*unit]bool{}
	for i := 0; i < len(units); i++ {
		u := units[i]
		for _, dependency := range u.dependencies() {
			if !dependency.selected && !seen[dependency] {
				seen[dependency] = true
				units = append(units, dependency)
			}
			if o == dependentsFirst {
				needs[dependency] = append(needs[dependency], u)
			} else {
				needs[u] = append(needs[u], dependency)
			}
		}
	}
	return sched.Graph[*unit]{Keys: units, Needs: func(u *unit) []*unit { return needs[u] }}
}

func (p pass) turn(ctx context.Context, u *unit) sched.State {
	if !u.selected {
		return sched.Succeeded
	}
	if u.excluded != "" {
		u.finish(result.Unit{Status: result.Excluded, Reason: u.excluded})
		return sched.Succeeded
	}
	began := time.Now()
	var out result.Unit
	err := u.unprepared
	if err == nil || u.mayBePreparedNow() {
		err = p.work(ctx, u, &out)
	}
	if err != nil {
		u.describeFailure(ctx, err, &out)
	}
	u.endEarlyWork()
	began = began.Add(-u.workedBefore(began))
	out.StartMS, out.DurationMS = u.run.sinceStart(began), time.Since(began).Milliseconds()
	u.finish(out)

	switch out.Status {
	case result.Failed:
		return sched.Failed
	case result.Held, result.Skipped:
		return sched.Blocked
	default:
		return sched.Succeeded
	}
}

const stoppedReason = "because the run was stopped"

func skip(u *unit, outcome sched.Outcome[*unit]) {
	if !u.selected {
		return
	}
	out := result.Unit{Status: result.Skipped, Reason: stoppedReason}
	switch {
	case u.excluded != "":
		out = result.Unit{Status: result.Excluded, Reason: u.excluded}
	case outcome.Cause == nil:
	case (*outcome.Cause).outcome.Status == result.Held:
		out.Reason = "because " + (*outcome.Cause).name.String() + " is held"
	default:
		out.Reason = "because " + (*outcome.Cause).name.String() + " failed"
	}
	u.finish(out)
}

// slowestPath returns the chain of units with the most time at work. Waiting for a slot or for an
// answer does not count.
func slowestPath(graph sched.Graph[*unit]) []addr.Unit {
	path := sched.Heaviest(graph, func(u *unit) int64 {
		var busy int64
		for _, phase := range u.outcome.Phases {
			busy += phase.DurationMS
		}
		return busy
	})
	path = slices.DeleteFunc(path, func(u *unit) bool {
		return !u.selected || u.outcome.Status == result.Excluded || u.outcome.Status == result.Skipped
	})
	return mapped(path, func(u *unit) addr.Unit { return u.name })
}
