package runner

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"roster/workspace"
)

func (m *Manager) checkIntegrity(agent Agent) error {
	if agent.Undecided != nil {
		return fmt.Errorf("agent %q might be guarded or modified, so nothing was run: %w. The person who operates Roster can restore that file. %s",
			agent.ID, agent.Undecided, leaveToOperator)
	}
	if m.opts.AllowModified {
		return nil
	}
	what := fmt.Sprintf("agent %q", agent.ID)
	if !agent.Modified {
		i := slices.IndexFunc(agent.Skills, func(s Skill) bool { return s.Modified })
		if i < 0 {
			return nil
		}
		what = fmt.Sprintf("skill %q of %s", agent.Skills[i].ID, what)
	}
	return fmt.Errorf("%s is modified: %s, so nothing was run. "+
		"The person who operates Roster can restore the file (`roster check` lists it) or set allow_modified = true in %s. %s",
		what, cmp.Or(agent.ModifiedFile, "it differs from its catalog's integrity manifest"), m.configName(), leaveToOperator)
}

// checkApproval comes after every other check, since it may use an approval up.
func (m *Manager) checkApproval(agent Agent, approved bool, refusal ApprovalError) error {
	listed := m.opts.ApprovedAgents
	if !agent.Guarded || approved || containsFold(listed, agent.ID) || agent.Qualified != "" && containsFold(listed, agent.Qualified) || m.takeApproval(agent) {
		return nil
	}
	id, where := cmp.Or(agent.Qualified, agent.ID), "on their terminal"
	if open := workspace.OpenFolders(m.opts.WorkDir, m.opts.HomeDir, m.opts.Environ); len(open) > 0 {
		where += ", in " + open[0] // whose own agents are read only there
	}
	refusal.message = fmt.Sprintf("agent %q is guarded: it may act on live systems and needs a person's approval, so nothing was run. "+
		"The person who operates Roster can approve one run with `%s` %s, "+
		"or every run by adding %q to approved_agents in %s. %s",
		agent.ID, m.byHand("approve", id), where, id, m.configName(), leaveToOperator)
	return &refusal
}

// leaveToOperator ends each refusal that a model with file access could lift.
const leaveToOperator = "That decision is theirs alone: an assistant should tell the user, and not do it for them."

func (m *Manager) byHand(args ...string) string {
	if m.opts.ByHand == nil {
		return "roster " + strings.Join(args, " ")
	}
	return m.opts.ByHand(args...)
}

func (m *Manager) configName() string {
	return cmp.Or(m.opts.ConfigPath, "Roster's configuration file")
}

// ApprovalLifetime is how long what [Manager.Approve] grants waits for its run.
const ApprovalLifetime = 10 * time.Minute

// Approve lets a guarded agent, as it is now, run once on any server that shares
// the state folder. Only a person's own act may lead to this call.
func (m *Manager) Approve(agent Agent) error {
	switch {
	case m.InsideRun():
		return errors.New("a run cannot approve an agent")
	case m.opts.StateDir == "":
		return errors.New("there is no state folder to keep the approval in; name one with --state-dir")
	}
	path := m.approvalFile(agent)
	if err := cmp.Or(m.checkIntegrity(agent), os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return m.cleanError(err)
	}
	return m.cleanError(os.WriteFile(path, []byte(time.Now().Format(time.RFC3339)), 0o600))
}

// takeApproval uses up an approval. Of two servers, only one can remove the file.
func (m *Manager) takeApproval(agent Agent) bool {
	if m.opts.StateDir == "" {
		return false
	}
	text, _ := os.ReadFile(m.approvalFile(agent)) // without it there is no time
	given, err := time.Parse(time.RFC3339, string(text))
	return err == nil && os.Remove(m.approvalFile(agent)) == nil && time.Since(given).Abs() < ApprovalLifetime
}

func (m *Manager) approvalFile(agent Agent) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", []string{agent.Qualified, agent.Prompt, agent.SecurityNotes}))
	return filepath.Join(m.opts.StateDir, "approvals", hex.EncodeToString(digest[:]))
}
