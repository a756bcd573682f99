package plan

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"roster/workspace"
)

// CheckIntegrity refuses an agent that is modified, or might be.
func (r *Rules) CheckIntegrity(agent Agent) error {
	if agent.Undecided != nil {
		return fmt.Errorf("agent %q might be guarded or modified, so nothing was run: %w. The person who operates Roster can restore that file. %s",
			agent.ID, agent.Undecided, leaveToOperator)
	}
	if r.AllowModified || !agent.Modified {
		return nil
	}
	return fmt.Errorf("agent %q is modified: %s, so nothing was run. "+
		"The person who operates Roster can restore the file (`roster check` lists it) or set allow_modified = true in %s. %s",
		agent.ID, cmp.Or(agent.ModifiedFile, "it differs from its catalog's integrity manifest"), r.configName(), leaveToOperator)
}

// CheckApproval comes after every other check, since it may use an approval up.
func (r *Rules) CheckApproval(agent Agent, approved bool, refusal ApprovalError) error {
	listed := r.ApprovedAgents
	if !agent.Guarded || approved || containsFold(listed, agent.ID) || agent.Qualified != "" && containsFold(listed, agent.Qualified) || r.takeApproval(agent) {
		return nil
	}
	id, where := cmp.Or(agent.Qualified, agent.ID), "on their terminal"
	if open := workspace.OpenFolders(r.WorkDir, r.HomeDir, r.Environ, r.Roots.List()...); len(open) > 0 {
		where += ", in " + open[0] // whose own agents are read only there
	}
	refusal.message = fmt.Sprintf("agent %q is guarded: it may act on live systems and needs a person's approval, so nothing was run. "+
		"The person who operates Roster can approve one run with `%s` %s, "+
		"or every run by adding %q to approved_agents in %s. %s",
		agent.ID, r.Command("approve", id), where, id, r.configName(), leaveToOperator)
	return &refusal
}

// leaveToOperator ends each refusal that a model with file access could lift.
const leaveToOperator = "That decision is theirs alone: an assistant should tell the user, and not do it for them."

// Command returns the command with args that a person can type.
func (r *Rules) Command(args ...string) string {
	if r.ByHand == nil {
		return "roster " + strings.Join(args, " ")
	}
	return r.ByHand(args...)
}

func (r *Rules) configName() string {
	return cmp.Or(r.ConfigPath, "Roster's configuration file")
}

// ApprovalLifetime is how long what [Rules.Approve] grants waits for its run.
const ApprovalLifetime = 10 * time.Minute

// Approve lets a guarded agent, as it is now, run once on any server that shares
// the state folder. Only a person's own act may lead to this call.
func (r *Rules) Approve(agent Agent) error {
	switch {
	case r.InsideRun():
		return errors.New("a run cannot approve an agent")
	case r.StateDir == "":
		return errors.New("there is no state folder to keep the approval in; name one with --state-dir")
	}
	path := r.approvalFile(agent)
	if err := cmp.Or(r.CheckIntegrity(agent), os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(time.Now().Format(time.RFC3339)), 0o600)
}

// takeApproval uses up an approval. Of two servers, only one can remove the file.
func (r *Rules) takeApproval(agent Agent) bool {
	if r.StateDir == "" {
		return false
	}
	text, _ := os.ReadFile(r.approvalFile(agent)) // without it there is no time
	given, err := time.Parse(time.RFC3339, string(text))
	return err == nil && os.Remove(r.approvalFile(agent)) == nil && time.Since(given).Abs() < ApprovalLifetime
}

func (r *Rules) approvalFile(agent Agent) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", []string{agent.Qualified, agent.Prompt, agent.SecurityNotes}))
	return filepath.Join(r.StateDir, "approvals", hex.EncodeToString(digest[:]))
}
