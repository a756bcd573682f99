package review

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"unicode"

	"roster/mcpserver/internal/render"
	"roster/mcpserver/runner"
)

const (
	maxSpecialists = 2
	// A file counts for at most this many lines, so that a generated one does not choose the panel.
	maxFileWeight = 200
)

// A subject is a kind of file that a specialist may know.
type subject struct {
	name  string
	files string // patterns for a file's name, or with a slash at the end for a folder's
	words string // of which a specialist's id has one, the most fitting first
}

// subjects are tried in order. A file belongs to the first that matches it.
var subjects = []subject{
	{"Terraform", "*.tf *.tfvars *.tofu terragrunt.hcl", "terraform opentofu iac"},
	{"SQL database", "*.sql *.prisma migrations/ migrate/ alembic/", "sql database dba"},
	{"CI pipeline", "workflows/ .circleci/ .gitlab-ci.yml jenkinsfile azure-pipelines.yml", "ci cicd actions devops deployment"},
	{"Kubernetes", "k8s/ kubernetes/ helm/ charts/ chart.yaml kustomization.yaml", "kubernetes k8s helm"},
	{"Docker", "dockerfile* *.dockerfile containerfile *compose.y*ml", "docker ci devops"},
	{"API design", "*.proto *.graphql openapi.* swagger.*", "api graphql"},
	{"documentation", "*.md *.mdx *.rst *.adoc readme*", "docs documentation writer"},
	{"security", "auth/ security/ crypto/ auth.* auth_* *login* *password* *oauth*", "security"},
	{"React frontend", "*.jsx *.tsx", "react frontend"},
	{"Vue frontend", "*.vue", "vue vuejs frontend"},
	{"web frontend", "*.svelte *.css *.scss *.html", "frontend"},
	{"TypeScript", "*.ts *.mts", "typescript"},
	{"JavaScript", "*.js *.mjs *.cjs", "javascript"},
	{"Python", "*.py", "python"},
	{"Go", "*.go", "golang go"},
	{"Rust", "*.rs", "rust"},
	{"Java", "*.java", "java"},
	{"Kotlin", "*.kt *.kts", "kotlin"},
	{"Swift", "*.swift", "swift ios"},
	{"C#", "*.cs", "csharp dotnet"},
	{"C++", "*.cc *.cpp *.hpp", "cpp"},
	{"C", "*.c *.h", "c"},
	{"Ruby", "*.rb", "ruby rails"},
	{"PHP", "*.php", "php"},
	{"Elixir", "*.ex *.exs", "elixir"},
	{"Flutter", "*.dart", "flutter dart"},
	{"shell script", "*.sh *.bash", "bash shell"},
	{"PowerShell", "*.ps1", "powershell"},
}

// titles are the words of an id that name no subject. An id with any other word,
// such as "azure-terraform-reviewer", is for something narrower than the files show.
var titles = strings.Fields("reviewer review auditor expert pro specialist engineer developer architect writer designer administrator admin optimizer troubleshooter technical senior code agent")

func (s subject) has(file string) bool {
	parts := strings.Split(strings.ToLower(file), "/")
	return slices.ContainsFunc(strings.Fields(s.files), func(pattern string) bool {
		if folder, ok := strings.CutSuffix(pattern, "/"); ok {
			return slices.Contains(parts[:len(parts)-1], folder)
		}
		matches, _ := path.Match(pattern, parts[len(parts)-1]) // the patterns are sound
		return matches
	})
}

// A Catalog is where a panel's members come from.
type Catalog struct {
	Search func(query string) (ids []string) // best first
	Agent  func(id string) (runner.Agent, error)
}

// Pick adds a general reviewer, and up to two specialists for the subjects in which
// most has changed. It passes over guarded agents, and those that cannot run.
func (p *Panel) Pick(ctx context.Context, from Catalog) error {
	var refusal error
	seat := func(ids []string, why string) bool {
		return slices.ContainsFunc(ids, func(id string) bool {
			agent, err := from.Agent(id)
			if err != nil || agent.Guarded || slices.ContainsFunc(p.members, func(m *member) bool { return m.Agent == agent.ID }) {
				return false
			}
			_, refusal = p.Add(ctx, agent, "", why)
			return refusal == nil
		})
	}
	seat(fitting(from.Search("code reviewer"), "reviewer review", 0), "A general reviewer, for the whole change.")
	specialists := 0
	for _, changed := range p.changedSubjects() {
		why := fmt.Sprintf("For %s: %s changed, such as %s.", changed.name, render.Count(len(changed.paths), "file"), changed.paths[0])
		seated := render.Each(p.members, func(m *member) string { return m.Agent })
		if specialists == maxSpecialists || len(fitting(seated, changed.words, math.MaxInt)) > 0 {
			continue
		}
		if seat(fitting(slices.Concat(from.Search(changed.name+" reviewer"), from.Search(changed.words)), changed.words, 0), why) {
			specialists++
		}
	}
	if len(p.members) == 0 && !seat(fitting(from.Search("review"), "reviewer review", 2), "The nearest that the catalog has to a general reviewer.") {
		return errors.Join(errors.New("the catalog has no reviewer that fits this change; name the members of the panel"), refusal)
	}
	return nil
}

// fitting returns the ids that have one of words, and at most spare words that are
// neither those nor titles. The plainest come first, and reviewers before others.
func fitting(ids []string, words string, spare int) []string {
	wanted := strings.Fields(words)
	cost := map[string]int{}
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		own := id[strings.LastIndexAny(id, ":/")+1:]
		parts := wordsOf(own)
		fit := slices.IndexFunc(wanted, func(word string) bool { return slices.Contains(parts, word) })
		others := len(slices.DeleteFunc(slices.Clone(parts), func(word string) bool { return slices.Contains(wanted, word) || slices.Contains(titles, word) }))
		if cost[id] = 100*others + 2*fit; !strings.Contains(own, "review") && !strings.Contains(own, "audit") {
			cost[id]++
		}
		return fit < 0 || others > spare
	})
	slices.SortStableFunc(ids, func(a, b string) int { return cost[a] - cost[b] })
	return ids
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

type changedSubject struct {
	subject
	paths  []string
	weight int
}

// changedSubjects returns the subjects of the changed files, the most changed first.
// Prose comes last, since it goes along with most changes.
func (p *Panel) changedSubjects() []changedSubject {
	list := render.Each(subjects, func(s subject) changedSubject { return changedSubject{subject: s} })
	for _, change := range p.team.Diff().Changes {
		if i := slices.IndexFunc(subjects, func(s subject) bool { return s.has(change.Path) }); i >= 0 {
			list[i].paths = append(list[i].paths, change.Path)
			if list[i].name != "documentation" {
				list[i].weight += 1 + min(change.Added+change.Removed, maxFileWeight)
			}
		}
	}
	list = slices.DeleteFunc(list, func(s changedSubject) bool { return s.paths == nil })
	slices.SortStableFunc(list, func(a, b changedSubject) int { return b.weight - a.weight })
	return list
}
