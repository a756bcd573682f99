// Package review has a panel of agents review one change, and gives one checked
// list of findings.
//
// Each member is an ordinary run with two more tools. A finding counts only if its
// quote is in the code. One more run then judges every finding; there is no vote.
// Whatever keeps the list from being all there is, the result says first.
package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"roster/mcpserver/internal/render"
	"roster/mcpserver/review/report"
	"roster/mcpserver/runner"
	"roster/security"
	"roster/workspace"
	"roster/workspace/changes"
)

const (
	// MaxMembers is the size of the largest panel.
	MaxMembers = 6

	maxKeptTextBytes = 4000 // the member's own run has the rest
	maxErrorBytes    = 400
)

// A Panel is one review. Plan it, add its members, and start it once.
type Panel struct {
	team     *runner.Team
	focus    string
	files    []*fileDiff
	members  []*member
	checkers map[string]*runner.Seat // by runner; planned with the members, so that they too see the folder as it was
	frozen   *workspace.Root

	mu      sync.Mutex
	ledger  ledger
	checker *member
}

// A member's fields change under the panel's lock.
type member struct {
	report.Member
	seat          *runner.Seat
	briefed, read spans
	refused       []*reportInput // and not tried again
}

func (m *member) seen() spans { return slices.Concat(m.briefed, m.read) }

// Plan checks the folder, and reads the change. An empty diff stands for all the
// work since the default branch. Nothing is started.
func Plan(ctx context.Context, runs *runner.Manager, workdir, diff, focus string) (*Panel, error) {
	team, err := runs.NewTeam(ctx, workdir, diff)
	if err != nil {
		return nil, err
	}
	return &Panel{
		team: team, focus: focus, files: parseDiff(team.Diff().Text),
		checkers: map[string]*runner.Seat{}, ledger: ledger{verdicts: map[int]verdict{}},
	}, nil
}

// Workdir returns the folder that is reviewed.
func (p *Panel) Workdir() string { return p.team.Workdir() }

// Diff returns the change as a diff argument names it.
func (p *Panel) Diff() string { return p.team.Diff().What }

// Add checks a member, and puts it on the panel. With no runner named, it gets the
// default or, where there is none, the next in turn. It returns the runner's name.
func (p *Panel) Add(ctx context.Context, agent runner.Agent, runnerName, why string) (string, error) {
	seat, err := p.team.Seat(ctx, agent, cmp.Or(runnerName, p.team.RunnerInTurn(len(p.members))))
	if err != nil {
		return "", err
	}
	m := &member{seat: seat}
	m.Member = report.Member{Agent: p.team.Filter().Clean(agent.ID), Runner: seat.Runner, Status: report.Waiting, Why: security.Shorten(p.team.Filter().Clean(why), maxErrorBytes)}
	for _, other := range p.members {
		if other.Label() == m.Label() {
			return "", fmt.Errorf("%s is on the panel twice; name another agent or another runner", m.Label())
		}
		if other.seat.Handoff != seat.Handoff {
			return "", errors.New("a panel is either run or handed off: give every member the runner handoff, or none")
		}
	}
	if seat.HasTools && p.checkers[seat.Runner] == nil {
		if p.checkers[seat.Runner], err = p.team.Seat(ctx, checker, seat.Runner); err != nil {
			return "", err
		}
	}
	p.members = append(p.members, m)
	return seat.Runner, nil
}

// Start begins the review and returns its run's id, once the folder is frozen.
// It refuses a guarded member as [runner.Manager.Start] does, unless approved.
func (p *Panel) Start(ctx context.Context, approved bool) (string, error) {
	seats := render.Each(p.members, func(m *member) *runner.Seat { return m.seat })
	return p.team.Start(ctx, seats, approved, p.result(), p.conduct)
}

// conduct is the review's own run. Dir is the frozen folder, or empty for a handoff.
func (p *Panel) conduct(ctx context.Context, dir string) (status runner.Status, err error) {
	if dir == "" {
		for _, m := range p.members {
			p.update(func() { m.Status = report.Handoff })
		}
		p.team.Say(handoffText(p.result(), p.focus, p.team.Diff().Text))
		return runner.Handoff, nil
	}
	if p.frozen, err = workspace.Open(dir); err != nil {
		return runner.Failed, err
	}
	defer p.frozen.Close()

	var working sync.WaitGroup
	for _, m := range p.members {
		working.Go(p.launch(ctx, m, memberTask(p.focus, m.seat.HasTools), p.reportTool(m)))
	}
	p.team.Ready()
	working.Wait()
	p.check(ctx)

	p.mu.Lock() // a stopped tool call may still be running
	result := p.result()
	p.mu.Unlock()
	p.team.Say(result.Markdown())
	if !slices.ContainsFunc(result.Members, func(m report.Member) bool { return !m.Failed() }) {
		return runner.Failed, errors.New("no member finished its review")
	}
	return runner.Completed, nil
}

// launch starts a member's run, and returns the function that waits for its end.
func (p *Panel) launch(ctx context.Context, m *member, task string, tool runner.Tool) (wait func()) {
	id, ended := p.team.Launch(ctx, m.seat, runner.Part{
		Task:   task,
		Tools:  func(pageBytes func() int) []runner.Tool { return []runner.Tool{tool, p.diffTool(m, pageBytes)} },
		Placed: func() { p.update(func() { m.Status = report.Running }) },
		Briefed: func(diffBytes int) {
			p.update(func() { m.briefed = spans{{0, diffBytes}} })
		},
	})
	p.update(func() { m.RunID = id })
	return func() {
		run := ended()
		p.update(func() {
			m.Status, m.Error, m.Notes = string(run.Status), p.excerptOf(run.Error, maxErrorBytes), append([]string(nil), run.Notes...)
			if m == p.checker {
				return
			}
			m.Missed, m.Refused = len(p.missedBy(m)), len(m.refused)
			for _, in := range m.refused[:min(m.Refused, maxReports)] {
				what := security.Shorten(p.clean(in.title+" ("+in.path+"). "+in.detail), maxErrorBytes)
				m.Notes = append(m.Notes, "Not recorded: "+what)
			}
			if m.Reported == 0 || m.Failed() || m.Missed > 0 || m.Refused > 0 {
				m.Text = p.excerptOf(run.Output, maxKeptTextBytes)
			}
		})
	}
}

// check has the findings judged, by the runner that had the least part in them.
func (p *Panel) check(ctx context.Context) {
	p.mu.Lock()
	reports := slices.Clone(p.ledger.reports)
	part := map[string]int{}
	for _, m := range p.members {
		if part[m.Runner] += m.Reported; m.Failed() {
			part[m.Runner] += MaxMembers * maxReports // it may well fail again
		}
	}
	p.mu.Unlock()
	var seat *runner.Seat
	for _, m := range p.members {
		if other := p.checkers[m.Runner]; other != nil && (seat == nil || part[other.Runner] <= part[seat.Runner]) {
			seat = other
		}
	}
	if len(reports) == 0 || ctx.Err() != nil {
		return
	}
	m := &member{seat: seat, Member: report.Member{Agent: checker.ID, Runner: seat.Runner, Status: report.Waiting, Why: "Checks each finding against the code."}}
	p.update(func() { p.checker = m })
	p.launch(ctx, m, checkTask(reports), p.judgeTool())()
}

// update makes a change under the lock, and shows the result to whoever reads the run.
func (p *Panel) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	p.team.Show(p.result())
}

// result is the review as it stands. Once runs have started, the caller holds the lock.
func (p *Panel) result() report.Review {
	r := report.Review{Change: p.team.Filter().Clean(p.describe()), Members: render.Each(p.members, func(m *member) report.Member { return m.Member })}
	r.Findings, r.Rejected = p.ledger.results()
	if p.checker != nil {
		r.Checker = new(p.checker.Member)
	}
	if slices.ContainsFunc(r.Members, func(m report.Member) bool { return !m.Ended() || m.Status == report.Handoff }) {
		return r
	}
	r.Binary = p.binaryFiles()
	missed := map[string]int{}
	finished := slices.DeleteFunc(slices.Clone(p.members), func(m *member) bool { return m.Failed() })
	for _, m := range finished {
		for _, path := range p.missedBy(m) {
			if missed[path]++; missed[path] == len(finished) {
				r.Unseen = append(r.Unseen, p.team.Filter().Clean(path))
			}
		}
	}
	return r
}

// binaryFiles lists the files that have new content, of which the diff shows nothing.
func (p *Panel) binaryFiles() (paths []string) {
	binary := map[string]bool{}
	for _, file := range p.files {
		binary[file.path] = file.binary
	}
	for _, change := range p.team.Diff().Changes {
		if binary[change.Path] && change.Status != changes.Deleted {
			paths = append(paths, p.team.Filter().Clean(change.Path))
		}
	}
	return paths
}

// missedBy lists the changed files of whose diff m has not seen all.
func (p *Panel) missedBy(m *member) (paths []string) {
	diff, seen := p.team.Diff(), m.seen()
	if seen.firstGap(0) >= len(diff.Text) && !diff.Cut {
		return nil
	}
	whole := map[string]bool{}
	for i, file := range p.files {
		whole[file.path] = seen.firstGap(file.start) >= file.end && (!diff.Cut || i < len(p.files)-1)
	}
	for _, change := range diff.Changes {
		if !whole[change.Path] {
			paths = append(paths, change.Path)
		}
	}
	return paths
}

func (p *Panel) describe() string {
	diff := p.team.Diff()
	var added, removed int
	for _, change := range diff.Changes {
		added, removed = added+change.Added, removed+change.Removed
	}
	what := "the work since " + diff.What
	if diff.What == "staged" || diff.What == "uncommitted" {
		what = "the " + diff.What + " work"
	} else if strings.Contains(diff.What, "..") {
		what = diff.What
	}
	return fmt.Sprintf("%s (%s, +%d -%d)", what, render.Count(len(diff.Changes), "file"), added, removed)
}
