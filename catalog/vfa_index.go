package catalog

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	json "github.com/goccy/go-json"

	"roster/security"
)

// The files of a VFA catalog.
const (
	vfaAgents     = "catalog/agents.json"
	vfaSkills     = "catalog/skills.json"
	vfaRules      = "catalog/rules.json"
	vfaReferences = "catalog/mcp-references.json"
	vfaRoles      = "catalog/install-roles.json"
	vfaAssets     = "catalog/asset-integrity.json"
	vfaSkillFiles = "catalog/skill-manifest.json"
	vfaRouting    = "tests/fixtures"
)

// A vfaIndex is one of the four lists of entries.
type vfaIndex struct {
	records []*vfaRecord
	warning *fault
}

// A vfaRecord is an entry of an index, or the metadata.json beside its files.
type vfaRecord struct {
	id, name, provider, summary, path string
	lifecycle, securityNotes, tier    string
	harnesses, docs, keywords         []string
	companions                        []string
	listsCompanions                   bool // companion_skills is a list, even an empty one
	details                           []Detail
	unknown                           []string
	line                              int
	fault                             *fault // why it is skipped
}

// parseVFAIndex fails only if the entries cannot be told apart. A mistake inside
// one is that record's fault.
func parseVFAIndex(data []byte) (*vfaIndex, error) {
	members, err := splitList(data)
	if err != nil {
		return nil, err
	}
	index := &vfaIndex{}
	if text := decodeText(data); !utf8.Valid(text) {
		index.warning = encodingFault(text)
	}
	seen := map[string]bool{}
	var previous *vfaRecord
	for _, member := range members {
		o := &object{}
		if member.tooDeep {
			o.fault = new(*errDeepJSON)
		} else if member.text[0] != '{' {
			o.fault = &fault{cause: "the entry is not a JSON object", mend: "remove it"}
		} else if err := json.Unmarshal(member.text, &o.values); err != nil {
			o.fault = jsonFault(err, member)
		}
		r := recordFrom(o)
		r.line, r.fault = member.line, cmp.Or(r.fault, r.checkPlace())
		if key := strings.ToLower(r.id); r.fault == nil && seen[key] {
			r.fault = &fault{cause: "an earlier entry has the same id", mend: "rename or remove one of them"}
		} else if r.fault == nil {
			seen[key] = true
		}
		if r.fault != nil {
			r.fault.line = cmp.Or(r.fault.line, r.line)
		}
		if previous != nil && slices.Equal(previous.harnesses, r.harnesses) {
			r.harnesses = previous.harnesses // nearly all list the same ones
		}
		index.records, previous = append(index.records, r), r
	}
	return index, nil
}

func parseVFAMetadata(data []byte) (*vfaRecord, error) {
	o, err := parseObject(data)
	if err != nil {
		return nil, err
	}
	r := recordFrom(o)
	// Keep only what the index may lack. A risk tier counts even in a faulty file.
	if r.fault != nil {
		return &vfaRecord{tier: r.tier}, r.fault
	}
	return &vfaRecord{tier: r.tier, lifecycle: r.lifecycle, keywords: r.keywords, companions: r.companions, listsCompanions: r.listsCompanions}, nil
}

func recordFrom(o *object) *vfaRecord {
	lines := func(keys ...string) (items []string) {
		for _, key := range keys {
			for _, item := range o.list(key) {
				items = append(items, oneLine(item))
			}
		}
		return items
	}
	r := &vfaRecord{
		id: strings.Clone(o.text("id")), name: oneLine(o.text("name")), provider: oneLine(o.text("provider")),
		summary: keep(o.text("summary")), path: strings.Clone(o.text("path")), lifecycle: oneLine(o.text("lifecycle")),
		securityNotes: keep(o.text("security_notes")), tier: strings.ToLower(oneLine(o.text("execution_tier"))),
		harnesses: lines("harnesses"), docs: lines("official_docs"), keywords: lines("routing_keywords", "provider_coverage", "category"),
		companions: lines("companion_skills"), listsCompanions: o.has("companion_skills"),
	}
	for _, key := range []string{"vendor", "official_project_url", "auth_model", "install_example", "unofficial_warning"} {
		if o.has(key) {
			r.details = append(r.details, Detail{key, keep(o.text(key))})
		}
	}
	trust := o.object("trust_matrix")
	for _, key := range trust.keys() {
		r.details = append(r.details, Detail{oneLine(key), oneLine(string(bytes.Trim(trust.values[key], "\" \r\n")))})
	}
	for _, key := range o.keys() {
		if !isVFAField(key) {
			r.unknown = append(r.unknown, strings.Clone(key))
		}
	}
	if r.fault = o.fault; r.fault == nil {
		if key, tainted := o.taintedKey(); tainted {
			r.fault = controlFault(0, fmt.Sprintf("the field %q", key))
		}
	}
	return r
}

// checkPlace checks the two fields that an entry cannot do without, and tidies its path.
func (r *vfaRecord) checkPlace() *fault {
	odd := func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("-_.", c)
	}
	const maxIDBytes = 256 - maxSlugBytes - len("-99:") // room for its source's name
	switch {
	case r.id == "":
		return &fault{cause: `the entry has no "id"`, mend: "give it one"}
	case strings.ContainsFunc(r.id, odd) || strings.Contains(r.id, "..") || r.id[0] == '-' || len(r.id) > maxIDBytes || security.Sanitize(r.id) != r.id:
		return &fault{cause: "its id cannot be used as an argument", mend: "use a short id of lower-case letters, digits and hyphens"}
	case r.path == "":
		return &fault{cause: `the entry has no "path"`, mend: "give the path of its files, from the top of the catalog"}
	}
	if r.path = path.Clean(r.path); !fs.ValidPath(r.path) || r.path == "." {
		return &fault{cause: fmt.Sprintf("its path %q leads outside the catalog", r.path), mend: "give a relative path to a place inside it"}
	}
	return nil
}

func isVFAField(key string) bool {
	switch key {
	case "id", "name", "type", "provider", "harnesses", "summary", "source_type", "official_docs", "security_notes",
		"last_verified", "path", "version", "author",
		"companion_skills", "execution_tier", "lifecycle", "harness_variants", "provider_coverage", "routing_keywords",
		"requires_credentials", "required_egress",
		"category", "companion_agents", "oauth_scopes", "mcp_servers", "run_as_permissions", "sandbox_only",
		"production_allowed", "source_attribution", "certifications", "companion_review_skills", "feeds_skills",
		"verify_before_merge",
		"official_project_url", "vendor", "auth_model", "install_example", "unofficial_warning", "trust_matrix":
		return true
	}
	return false
}

// vfaRoleList is install-roles.json.
type vfaRoleList struct{ roles []vfaRole }

type vfaRole struct {
	Role
	unknown []string
	fault   *fault
}

func parseVFARoles(data []byte) (*vfaRoleList, error) {
	file, err := parseObject(data)
	if err != nil {
		return nil, err
	}
	roles := &object{}
	if file.decode("roles", &roles.values, "an object"); file.fault != nil {
		return nil, file.fault
	}
	list, lines := &vfaRoleList{}, roleLines(decodeText(data))
	for _, id := range roles.keys() {
		o := &object{}
		roles.fault = nil
		roles.decode(id, &o.values, "an object")
		role := vfaRole{Role: Role{
			ID: slug(strings.Clone(id)), Label: oneLine(o.text("label")), Description: keep(o.text("description")),
			Agents: o.list("agents"), Skills: o.list("skills"), line: lines[id],
		}}
		role.unknown = slices.DeleteFunc(o.keys(), func(key string) bool {
			return slices.Contains([]string{"label", "description", "agents", "skills"}, key)
		})
		role.fault = cmp.Or(roles.fault, o.fault)
		if _, tainted := o.taintedKey(); tainted || security.HasControl(id) {
			role.fault = controlFault(0, "the role")
		} else if role.ID == "" {
			role.fault = &fault{cause: "the role's id has no letter or digit", mend: "rename it"}
		}
		if role.fault != nil {
			role.fault.line = role.line
		}
		list.roles = append(list.roles, role)
	}
	return list, nil
}

// roleLines returns the line on which each role starts. text is valid JSON.
func roleLines(text []byte) map[string]int {
	key := func(member element) string { return string(member.text[1:endOfString(member.text, 0)]) }
	lines := map[string]int{}
	members, _ := outline(text)
	for _, member := range members {
		if !bytes.HasPrefix(member.text, []byte(`"roles"`)) {
			continue
		}
		roles, _ := outline(member.text)
		for _, role := range roles {
			if role.text[0] == '"' {
				lines[key(role)] = member.line + role.line - 1
			}
		}
	}
	return lines
}

// A vfaTaxonomy is a maestro's routing table, of which only the guards matter here.
type vfaTaxonomy struct {
	LiveGuards []string `json:"live_guards"`
}

func parseVFATaxonomy(data []byte) (*vfaTaxonomy, error) {
	taxonomy := &vfaTaxonomy{}
	if err := decodeJSON(data, taxonomy); err != nil {
		return nil, err
	}
	return taxonomy, nil
}
