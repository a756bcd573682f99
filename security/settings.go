package security

import (
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// This file learns secrets from settings files, where any literal value of a
// secret name is one, however plain it looks.

// maxLearned bounds the values that one set of files can add to a filter.
const maxLearned = 1000

var (
	settingsKinds = wordSet("env envrc ini cfg conf cnf config properties toml yaml yml json jsonc json5 xml plist tfvars hcl secrets " +
		"credentials passwords vars setenv npmrc yarnrc pypirc netrc pgpass htpasswd s3cfg dockerfile containerfile procfile")
	// buildKinds hold settings too, but in them a colon follows a target's name.
	buildKinds = wordSet("makefile mk justfile")
	// settingsCode names source files that hold settings, as in wp-config.php.
	settingsCode = wordSet("settings config secrets credentials")
	// settingsEndings count only as a name's extension.
	settingsEndings = wordSet(".tf .tfstate .service .flaskenv .xcconfig .kubeconfig .ovpn .prefs")
	// settingsFolders end the names of folders whose files without an extension are settings, as in group_vars/all.
	settingsFolders = wordSet("vars secrets config conf env inventory")
	// notSettings are parts of the paths of schemas and translations.
	notSettings = wordSet("schema openapi swagger locale locales lang langs i18n l10n translations")
	// seldomSettings are parts of the paths of manifests and translations, and of
	// other things too. They yield to a file name that starts with one of settingsStems.
	seldomSettings = wordSet("package composer lock shrinkwrap tsconfig cargo messages strings en")
	settingsStems  = wordSet("config secrets credentials application appsettings docker compose values")
	// switchWords are values that set an option, whatever its name.
	switchWords = wordSet("true false yes no on off null nil none undefined empty todo tbd required optional enabled disabled " +
		"auto inherit include omit same-origin read write string str text basic bearer oauth oauth2 jwt access_token refresh_token id_token api_key client_secret")
	// commonValues are passwords that other text is full of.
	commonValues = wordSet("password passwd secret secrets postgres postgresql mariadb mongodb rabbitmq elastic grafana keycloak oracle docker ubuntu " +
		"administrator default development developer production staging testing sample public private internal external master system server client service " +
		"localhost database username unused ignored something anything whatever foobar 123456 12345678")
)

// IsSettingsFile reports whether the file at a slash-separated path is of a kind
// that holds a program's settings.
func IsSettingsFile(name string) bool {
	parts := nameParts(path.Base(name))
	if len(parts) == 0 {
		return false
	}
	if all := nameParts(name); !slices.Contains(parts, "env") &&
		(slices.ContainsFunc(all, notSettings.has) || slices.ContainsFunc(all, seldomSettings.has) && !settingsStems.has(parts[0])) {
		return false
	}
	if settingsEndings.has(path.Ext(name)) || buildKinds.has(finalPart(name)) {
		return true
	}
	if isCode(name) {
		stem, folder := parts[max(0, len(parts)-2)], path.Base(path.Dir(name))
		return settingsCode.has(stem) && parts[0] != "test" || hasWord("settings config", folder) && hasWord(".py .php .rb .exs", path.Ext(name))
	}
	ext, last := path.Ext(name), len(parts)-1
	return settingsKinds.has(parts[0]) && ext != ".md" || settingsKinds.has(parts[last]) || isKeyFile(name) ||
		hasWord(".sh .bat .ps1 .txt", ext) && settingsKinds.has(parts[max(0, last-1)]) || ext == "" && settingsFolders.has(finalPart(path.Dir(name)))
}

func nameParts(name string) []string {
	return strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("/._-", r) })
}

var codeKinds = wordSet(".py .php .rb .js .mjs .cjs .ts .exs .lua .go .java .kt .rs .cs .c .h .cpp .swift .tsx .jsx .tf")

func isCode(name string) bool { return codeKinds.has(path.Ext(name)) }

// isKeyFile reports whether a file is named for the secret that is all of its text.
func isKeyFile(name string) bool {
	name = strings.TrimSuffix(path.Base(name), ".txt")
	return (!strings.Contains(name[min(1, len(name)):], ".") || path.Ext(name) == ".key") && gradeName(name) >= gradeKey
}

// settingPattern matches a name, what links it to a value, and the value in
// double quotes, in single quotes, in backticks or in none.
var settingPattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		down   = `(?:[ \t]*(?:#.*)?\n)+[ \t]+` // to an indented line, past comments
		second = `["']?,?(?:` + down + `|\s*)["']?(?i:value|default)["']?\s*[:=][ \t]*|(?:</(?:name|key)|"[^<>]*)>\s*<(?:value|string)>|"\s*\{[^{}]*?\bdefault\s*=[ \t]*`
		inCode = `:[ \t]*\w*(?i:str|string) = |["'\])]*(?: \|\| | \?[?:] | or )` // after a type, or as a fallback
		first  = `["'\]]*[ \t]*(?::(?:[ \t]*[|>][-+]?)?` + down + `|:(?:[ \t]+(?:&[\w-]+|!!str))+[ \t]+|(?:=>|[:?]?=|:)[ \t]*)|["']?>\s*|["'],[ \t]*|[ \t]+`
		value  = `"(?:""\n?)?((?:[^"\\\n]|\\.)*)"|'(?:'{2}\n?)?([^'\n]*)'|\x60([^\x60\s]*)\x60|([^\s"'][^\n]*)`
	)
	return regexp.MustCompile(`^([\w.-]+)(` + second + `|` + inCode + `|` + first + `)(?:` + value + `)`)
})

// valueEndPattern matches what follows an unquoted value on its line: a comment
// in any syntax, a separator, a continuation or the next assignment.
var valueEndPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[;,]?(?:\s+(?:[#;\\]|//|&&|(?:export )?[\w.]+=)|\s*$)`)
})

// A setting is a literal value and the text before it, from its name on.
type setting struct{ name, lead, value string }

// settingsIn returns the settings of text that have a secret name or an account's.
func settingsIn(text string, code bool) (found []setting) {
	for end := 0; end < len(text); end++ {
		start := end
		end = dotted.skip(text, start)
		name := text[start:end]
		if len(name) < len("pw") || len(name) > 2*maxName || !holdsValue(name) && !accountWords.has(finalPart(name)) {
			continue
		}
		m := settingPattern().FindStringSubmatch(text[start:min(len(text), end+2*sample)])
		if m == nil {
			continue
		}
		link, value := m[2], m[3]+m[4]+m[5]
		lead := name + link
		before := text[max(0, start-maxName):start]
		before = strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:])
		comment, spaced := strings.IndexAny(before, "#;") == 0, strings.TrimSpace(link) == ""
		before = strings.Trim(before, " \t-#;\"'")
		first := before == "" || strings.Contains(link, "\n") || hasWord("export set ENV ARG", before)
		switch bare := m[6]; {
		case gradeName(name) == gradePassword && takesPassword(name) && strings.Trim(link, " \t\"',") == "":
			value += bare[:strings.IndexAny(bare+" ", " \t\"',]")]
			if comment || bare != "" && (code || !spaced) || strings.HasPrefix(value, "-") || hasWord(standIns, value) {
				continue // the flag is only named
			}
			lead = m[0][:len(lead)+strings.Index(m[0][len(lead):], value)]
		case strings.HasSuffix(strings.TrimSpace(link), ",") && (!strings.HasSuffix(before, "(") || lower.count(name) > 0):
			continue // a list of names, and not define("DB_PASSWORD", V)
		case strings.Contains(link, "\n") && (strings.Contains(bare+" ", ": ") || strings.HasPrefix(bare, "- ") || strings.HasPrefix(text[start+len(m[0]):], ":")):
			continue // the next setting, or a list
		case spaced && m[5] != "":
			continue // a field's tag in Go, or a name in prose
		case bare == "":
			lead = m[0][:len(m[0])-len(value)-1]
		case strings.HasSuffix(before, "${") && strings.HasPrefix(link, ":"): // a variable's default, as in ${NAME:-V}
			if strings.HasPrefix(bare, "?") || strings.HasPrefix(bare, "+") {
				continue
			}
			given := strings.TrimPrefix(bare, "-")
			lead += bare[:len(bare)-len(given)]
			value, _, _ = strings.Cut(given, "}")
		case strings.Contains(link, ">") && !strings.ContainsAny(link, ":="), strings.Contains(link, "<value>"):
			if content, _, closed := strings.Cut(bare, "<"); !code && (closed || strings.Contains(link, "\n")) {
				value = content
			}
		case code, strings.HasSuffix(link, ":"), strings.HasSuffix(link, " or "), strings.HasSuffix(link, "|| "):
			continue
		case start > 0 && quote.has(text[start-1]) && link == "=": // all of NAME=value is in quotes
			value, _, _ = strings.Cut(bare, text[start-1:start])
		case quote.has(link[0]) && strings.Contains(link, ":") && !strings.Contains(link, "value"): // in JSON, a number or a constant
			value = bare[:alnum.skip(bare, 0)]
		case first:
			value = bare[:valueEndPattern().FindStringIndex(bare)[0]]
			if words := strings.Contains(value, " "); spaced && (words || comment) || comment && words && !strings.Contains(link, "=") {
				continue // a sentence, or a heading such as "# JWT settings"
			}
		case strings.Contains(link, "=") || strings.HasSuffix(before, "{") || strings.HasSuffix(before, ",") && strings.Contains(link, ":"):
			value = bare[:strings.IndexAny(bare+" ", " \t\"',;&}]")]
		}
		found = append(found, setting{name, lead, strings.Trim(value, " \t\n“”‘’")})
	}
	return found
}

// accountWords end the names of settings whose values are no secret, even if a
// password is the same.
var accountWords = wordSet("user username db database dbname image")

// holdsValue reports whether a setting of this name holds the secret itself.
func holdsValue(name string) bool {
	g := gradeName(name)
	return (g >= gradeKey || g == gradeSecret && !aboutWords.has(finalPart(name))) &&
		!hasWord("key Key keys PWD", strings.TrimRight(name, "0123456789")) && !strings.HasPrefix(name, "existing")
}

var referencePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\$[A-Za-z_]\w*$|\$\(|.*%\w+%(?:$|@)|%\(|%env|[*&][\w-]+$|![A-Za-z]+(?: |$)|[<{[(].*[>}\])],?$|[|>{[(#][-+]?$|# |@[\w.]+@$|__\w+__$|` +
		`[A-Z]+(?:_[A-Z0-9]+)+$|(?:env|file|vault|arn|ENC|process\.env|os\.environ|var|local|secrets)[:.([/]|[\^~<>=v]*\d+\.\d+[\w.-]*$)`)
})

// isLiteral reports whether a setting's value is neither a reference, such as a
// variable, a tag or a path, nor a placeholder.
func (s setting) isLiteral() bool {
	if s.value == "" || strings.HasPrefix(s.value, "`") || switchWords.has(s.value) || hasPlaceholderWord(s.value) || isFiller(s.value) || namesPlace(s.name, s.value) {
		return false
	}
	if gradeName(s.name) == gradeSecret && (!distinctive(s.value) || digit.all(s.value)) { // as in TOKENS_PER_MINUTE
		return false
	}
	return !referencePattern().MatchString(s.value) || isGenerated(s.value, leastOddInCode) && !strings.ContainsAny(s.value, "_:")
}

// WithSettings returns a filter that also knows the secrets in some settings
// files, given by path and text, and redacts them wherever they appear. A value
// that ordinary text has too, such as "test", is redacted only where its setting
// is quoted.
func (f *Filter) WithSettings(files iter.Seq2[string, string]) *Filter {
	var settings []setting
	public := set{}
	for name, text := range files {
		text = StripEscapes(text)
		for folder := range strings.SplitSeq(path.Dir(name), "/") { // a project's name is often its password for development
			public[strings.ToLower(folder)] = true
		}
		for _, s := range settingsIn(text, isCode(name)) {
			if buildKinds.has(finalPart(name)) && !strings.Contains(s.lead, "=") {
				continue
			}
			if !holdsValue(s.name) {
				public[strings.ToLower(s.value)] = true
			} else if password := passwordIn(s.value); password != "" {
				settings = append(settings, setting{"password", s.lead + s.value[:strings.LastIndex(s.value, ":"+password+"@")+1], password})
			} else {
				settings = append(settings, s)
			}
		}
		spans, _ := new(Filter).find(text)
		for _, secret := range spans {
			if value := text[secret.start:secret.end]; len(value) <= maxQuoted {
				settings = append(settings, setting{"password", text[secret.from:secret.start], value})
			}
		}
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			if fields := strings.SplitN(line, ":", 5); len(fields) == 5 && strings.HasSuffix(name, "pgpass") && line[0] != '#' {
				settings = append(settings, setting{"password", strings.TrimSuffix(line, fields[4]), fields[4]})
			} else if isKeyFile(name) && line == strings.TrimSpace(text) && !strings.ContainsAny(line, "=: ") {
				settings = append(settings, setting{"password", "", line})
			}
		}
	}
	settings = slices.DeleteFunc(settings, func(s setting) bool { return !s.isLiteral() })
	var forms []form
	for _, s := range settings[:min(len(settings), maxLearned)] {
		switch {
		case len(s.value) < shortestKnown || commonValues.has(s.value) || public.has(s.value):
			if s.lead != "" {
				forms = append(forms, form{text: s.lead + s.value, lead: len(s.lead), whole: true})
			}
		case distinctive(s.value):
			forms = append(forms, spellings(s.value)...)
		default:
			forms = append(forms, form{text: s.value, whole: true})
		}
	}
	return &Filter{known: f.known.with(forms)}
}

// ForFile is [Filter.WithSettings] for one file, which need not be a settings file.
func (f *Filter) ForFile(name, text string) *Filter {
	if !IsSettingsFile(name) {
		return f
	}
	return f.WithSettings(func(yield func(name, text string) bool) { yield(name, text) })
}
