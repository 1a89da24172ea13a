// Package result holds the plain values that a run produces: its events and its outcome. Every
// view and report reads these, so they all tell the same story. Text in them is free of secrets.
// Of stackrun, it may import only stack/addr.
package result

import (
	"encoding/json"

	"stackrun/stack/addr"
)

// FormatVersion is the version of the JSON form of [Run].
const FormatVersion = 1

// List is a slice that is written to JSON as [] when it is empty, never as null.
type List[T any] []T

// MarshalJSON implements [json.Marshaler].
func (l List[T]) MarshalJSON() ([]byte, error) {
	if len(l) == 0 {
		return []byte("[]"), nil
	}
	return json.Marshal([]T(l))
}

// Run is the outcome of one command over a stack. Its JSON form is the JSON report.
type Run struct {
	FormatVersion int    `json:"format_version"`
	Command       string `json:"command"`
	// Units are in run order.
	Units List[Unit] `json:"units"`
	// Error says why the run as a whole was refused or cut short.
	Error string `json:"error"`
	// Warnings concern the stack rather than a unit in it, such as a unit that was deleted.
	Warnings List[string] `json:"warnings"`
	// SlowestPath is the chain of units that spent the most time at work, first unit first.
	SlowestPath List[addr.Unit] `json:"slowest_path"`
	DurationMS  int64           `json:"duration_ms"`
}

// Count returns how many units ended with the status.
func (r *Run) Count(status Status) int {
	n := 0
	for i := range r.Units {
		if r.Units[i].Status == status {
			n++
		}
	}
	return n
}

// Unit is what happened to one unit.
type Unit struct {
	Path         addr.Unit       `json:"path"`
	Status       Status          `json:"status"`
	Dependencies List[addr.Unit] `json:"dependencies"`
	// WaitingOn lists the outputs without which a waiting unit cannot be planned in full.
	WaitingOn List[addr.Output] `json:"waiting_on"`
	// Reason explains the status and reads on from it: "because live/vpc.vpc_id will change". It
	// may have several lines, of which the first stands alone.
	Reason         string       `json:"reason"`
	Changes        List[Change] `json:"changes"`
	ChangedOutputs List[string] `json:"changed_outputs"`
	// Causes lists the outputs that this unit consumes and that will change.
	Causes    List[addr.Output] `json:"causes"`
	HeldReads List[HeldRead]    `json:"held_reads"`
	// Caveats say what the plan of this unit could not know.
	Caveats     List[string]     `json:"caveats"`
	Diagnostics List[Diagnostic] `json:"diagnostics"`
	// Next says what to do about a failed or held unit, where there is a known way.
	Next string `json:"next"`
	// StartMS counts from the start of the run, and with DurationMS adds up to the unit's end. Work
	// done ahead of the unit's turn counts as if it came just before it; Phases have the exact times.
	StartMS    int64           `json:"start_ms"`
	DurationMS int64           `json:"duration_ms"`
	Phases     List[PhaseTime] `json:"phases"`
}

// Status is how a unit ended.
type Status string

// The statuses of a unit.
const (
	Unchanged Status = "unchanged" // the engine found nothing to do
	Planned   Status = "planned"   // has changes, planned on real inputs
	Preview   Status = "preview"   // planned on the values that upstream will have
	Waiting   Status = "waiting"   // no complete, honest plan exists until upstream is applied
	Applied   Status = "applied"
	Destroyed Status = "destroyed"
	Succeeded Status = "succeeded" // any other command
	Failed    Status = "failed"
	Skipped   Status = "skipped"  // something it needs failed or is held, or the run was stopped
	Excluded  Status = "excluded" // left out on purpose
	Held      Status = "held"     // would do something that nobody approved
)

// Change is one action on one resource instance.
type Change struct {
	Address string `json:"address"`
	Action  Action `json:"action"`
	// Uncertain marks a replacement that only an unknown value forces: it "may be replaced".
	Uncertain bool `json:"uncertain,omitempty"`
}

// Action is what happens to a resource instance.
type Action string

// The actions on a resource instance.
const (
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Delete  Action = "delete"
	Read    Action = "read"
	Forget  Action = "forget"
	Import  Action = "import"
	Move    Action = "move"
)

// HeldRead is a data source that the plan put off until apply.
type HeldRead struct {
	Address string `json:"address"`
	Reason  string `json:"reason"`
}

// Diagnostic is one error of the configuration or the engine.
type Diagnostic struct {
	Summary string `json:"summary"`
	Detail  string `json:"detail"`
	// File is the user's own file, as a slash path from the working directory. It is empty, and
	// Line is 0, where the error has no place.
	File string `json:"file"`
	Line int    `json:"line"`
	// Address is the resource instance that the engine names, if it names one.
	Address string `json:"address,omitempty"`
}

// Phase is one step of the work on a unit.
type Phase string

// The phases of a unit.
const (
	PhaseEvaluate Phase = "evaluate" // evaluating terragrunt.hcl, with reading the outputs it needs
	PhaseSource   Phase = "source"   // fetching and copying the module
	PhaseInit     Phase = "init"
	PhaseHook     Phase = "hook"
	PhasePlan     Phase = "plan"
	PhaseApply    Phase = "apply"
	PhaseCommand  Phase = "command" // any other engine command
)

// PhaseTime is one stretch of time spent in a phase. A phase may occur more than once.
type PhaseTime struct {
	Phase Phase `json:"phase"`
	// StartMS counts from the start of the run.
	StartMS    int64 `json:"start_ms"`
	DurationMS int64 `json:"duration_ms"`
}
