package runner

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-json"

	"roster/mcpserver/runner/internal/store"
)

// planFollowUp takes the runner, the folder and the conversation from the run
// that req continues. That run's record grants nothing: the runner and the
// folder must be allowed now.
func (m *Manager) planFollowUp(p *plan, req Request) error {
	earlier, resume, err := m.conversation(req.ContinueRun)
	if err != nil {
		return fmt.Errorf("continue_run: %w", err)
	}
	refuse := func(format string, args ...any) error {
		return fmt.Errorf("continue_run: run %s %s", earlier.ID, fmt.Sprintf(format, args...))
	}
	const startAnew = "start a new run, and put what it needs to know in the task"
	clean := m.Filter().Clean
	kind, known := kindNamed(earlier.Kind)
	switch {
	case Status(earlier.Status) == Running:
		return refuse("is still running; wait for it with get_run")
	case !strings.EqualFold(cmp.Or(earlier.Qualified, earlier.Agent), clean(cmp.Or(req.Agent.Qualified, req.Agent.ID))):
		return refuse("belongs to agent %q; use that id, or %s", cmp.Or(earlier.Qualified, earlier.Agent), startAnew)
	case earlier.Kind == handoffName:
		return refuse("was a handoff: nothing ran, so there is no conversation; go on with the brief that you have")
	case req.Runner != "" && !strings.EqualFold(req.Runner, earlier.Runner):
		return refuse("used runner %q, and a conversation cannot move to another; leave runner out", earlier.Runner)
	case known && !kind.Resumes:
		return refuse("used runner %q, of kind %q, which cannot resume; %s", earlier.Runner, kind.Name, startAnew)
	case len(resume) == 0:
		return refuse("ended before its runner had a conversation to resume; %s", startAnew)
	}
	if p.runner, err = m.chooseRunner(earlier.Runner); err != nil || p.runner.Kind != earlier.Kind {
		return refuse("used runner %q, of kind %q, which is no longer configured; %s", earlier.Runner, earlier.Kind, startAnew)
	}

	folder := earlier.Workdir
	if usual, _, err := m.defaultWorkdir(); err == nil && clean(usual) == folder {
		folder = usual // the record has the name only as cleaned
	}
	if folder = cmp.Or(req.Workdir, folder); folder != "" {
		if p.workdir, err = m.chooseWorkdir(folder); err != nil {
			return err
		}
		if clean(p.workdir) != earlier.Workdir {
			return refuse("worked in %s, and a conversation cannot move; leave workdir out", cmp.Or(earlier.Workdir, "a folder of its own"))
		}
	}
	if kind.Recover != nil {
		resume = kind.Recover(resume, m.outputIfKilled(earlier))
	}
	p.earlier, p.first, p.resume, p.proposal = earlier, earlier.First, resume, earlier.Proposal
	if req.Access == "" && earlier.Access == accessPropose {
		p.access = accessPropose
	}
	if p.access == accessEdit && p.proposal != "" {
		if m.hasUnapplied(p.proposal) {
			return refuse(`goes on from changes that are not applied; apply those of run %s first, or use access "propose"`, p.proposal)
		}
		p.proposal = ""
	}
	if req.Diff == "" && earlier.Diff != "" {
		p.diff, p.diffLost = m.readDiff(p.workdir, earlier.Diff) // the brief is written anew
	}
	return nil
}

// outputIfKilled returns the output of a run that may have had no time to save its state.
func (m *Manager) outputIfKilled(run store.Record) string {
	if Status(run.Status) != Interrupted {
		return ""
	}
	output, _ := m.store.Output(run.ID, 0) // the conversation is sound without it
	return output
}

// conversation returns a run's record and the state that its back end saved.
func (m *Manager) conversation(id string) (store.Record, json.RawMessage, error) {
	if run := m.inMemory(id); run != nil {
		record, _, resume := run.state()
		return record, resume, nil
	}
	record, err := m.loadRecord(id)
	if err != nil {
		return record, nil, err
	}
	resume, err := m.store.Resume(id)
	if err == nil && resume != nil && !json.Valid(resume) {
		err = errors.New("the stored conversation is damaged; start a new run")
	}
	return record, resume, err
}
