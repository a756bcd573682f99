package security

import (
	"maps"
	"strings"
	"testing"
)

// settingsPlaces are files with § where a secret's value goes.
var settingsPlaces = [][2]string{
	{".env", "A=1\nDB_PASSWORD=§\nB=2\n"}, {".env.local", "export SMTP_PASS='§' # mail\r\n"}, {"prod.env", "\ufeffMAILGUN_KEY = \"§\""},
	{".env", "# OLD_PASSWORD=§\n"}, {".env", "DATABASE_URL=postgres://app:§@db/shop\n"}, {".env", "DB_PASSWORD=§ # rotate\n"},
	{"compose.yaml", "environment:\n  - POSTGRES_PASSWORD=§\n"}, {"compose.yaml", "environment:\n  - \"POSTGRES_PASSWORD=§\"\n"},
	{"k8s/app.yml", "- name: DB_PASSWORD\n  value: §\n"}, {"values.yaml", "db:\n  password: >-\n    §\n"}, {"a.yml", "db: {user: me, password: §}\n"},
	{"a.yml", "db:\n  password:\n    §\n  port: 1\n"}, {"a.yml", "db:\n  password: §\n"},
	{"appsettings.json", `{"Db":{"Port":1,"Password":"§"}}`}, {"appsettings.json", `{"Default": "Server=db;Password=§;Encrypt=true"}`},
	{"app.toml", "[db]\napi_key = '§'\n"}, {"my.cnf", "[client]\npassword = §\n"}, {"application.properties", "spring.datasource.password=§\n"},
	{"redis.conf", "requirepass §\n"}, {"Dockerfile", "ENV DB_PASSWORD §\n"}, {".npmrc", "//npm.example.org/:_authToken=§\n"},
	{"settings.xml", "<password>§</password>"}, {"web.config", `<add key="DbPassword" value="§"/>`}, {"prod.tfvars", `db_password = "§"`},
	{"site/settings.py", "'PASSWORD': '§',"}, {"wp-config.php", "define( 'DB_PASSWORD', '§' );"}, {".pgpass", "db:5432:shop:app:§\n"},
	{".netrc", "machine h\n  login me\n  password §\n"}, {".aws/credentials", "aws_secret_access_key = §\n"},
	{"main.tf", `password = "§"`}, {"variables.tf", "variable \"db_password\" {\n  type = string\n  default = \"§\"\n}\n"},
	{"shop.service", "Environment=\"DB_PASSWORD=§\"\n"}, {".flaskenv", "SECRET_KEY=§\n"}, {"services/messages/config.yml", "password: §\n"},
	{"a.toml", `password = """§"""`}, {"a.toml", "password = '''§'''"}, {"a.yml", "password: &db §\n"}, {"a.yml", "password: !!str §\n"},
	{"compose.yaml", "PGPASSWORD: ${DB_PASSWORD:-§}\n"}, {"application.yml", "password: ${DB_PASSWORD:§}\n"},
	{"my.cnf", "password = § ; main\n"}, {".env", "DB_PASSWORD=§\t# main\n"}, {"app.conf", "password: § // main\n"}, {"app.conf", "ssl_password §;\n"},
	{"Dockerfile", "ENV DB_PASSWORD=§ \\\n  A=1\n"}, {"Dockerfile", "ENV DB_PASSWORD=§ A=1\n"}, {"set-env.sh", "export DB_PASSWORD=§; export A=1\n"},
	{".env", "DB_PASSWORD=`§`\n"}, {"a.yml", "# password: §\n"}, {"a.yml", "env: [DB_PASSWORD=§]\n"}, {"a.yml", "password: # main\n\n  §\n"},
	{"a.yml", "- name: DB_PASSWORD\n  # main\n  value: §\n"}, {"group_vars/all", "db_password: §\n"}, {"inventory/hosts", "web ansible_password=§\n"},
	{"compose.yaml", "command: redis-server --requirepass § --port 1\n"}, {"compose.yaml", `command: ["redis-server", "--requirepass", "§"]`},
	{"config.js", `pw: process.env.DB_PASSWORD || "§",`}, {"settings.py", `db_password: str = "§"`}, {"settings.py", `X = getenv("DB_PASSWORD") or "§"`},
	{"svc/Makefile", "DB_PASSWORD ?= §\n"}, {"local.mk", "export DB_PASSWORD := §\n"}, {"Procfile", "web: DB_PASSWORD=§ ./serve\n"},
	{"app.config", "<setting name=\"DbPassword\" serializeAs=\"String\">\n <value>§</value>"},
}

func TestValuesInSettingsFiles(t *testing.T) {
	for _, place := range settingsPlaces {
		for value, everywhere := range map[string]bool{"purple-monkey-dishwasher": true, "sunshine": true, "my-secret-pw": true, "postgres": false, "test": false} {
			text := strings.Replace(place[1], "§", value, 1)
			f := NewFilter().ForFile(place[0], text)
			if got := runSplit(t, f, StreamOptions{}, text).text; got != StripEscapes(strings.Replace(place[1], "§", Redacted, 1)) {
				t.Errorf("%s: %q gave %q", place[0], text, got)
			}
			if got := runSplit(t, f, StreamOptions{}, "It is "+value+".").text; (got == "It is "+Redacted+".") != everywhere {
				t.Errorf("%s: after %q, an answer reads %q", place[0], text, got)
			}
		}
		for _, standIn := range []string{"$DB_PW", "${DB_PW}", "%DB_PW%", "changeme", "your-password-here", "DB_PASSWORD", "xxxxxxxx", "false"} {
			text := strings.Replace(place[1], "§", standIn, 1)
			if got := NewFilter().ForFile(place[0], text).Redact(text); got != NewFilter().Redact(text) {
				t.Errorf("%s: %q gave %q", place[0], text, got)
			}
		}
	}
}

func TestWhatSettingsFilesDoNotTeach(t *testing.T) {
	for name, text := range map[string]string{
		".env":             "MAX_TOKENS=100000\nTOKEN_URL=https://example.org/t\nPASSWORD_FILE=/run/secrets/db\nSECRET_NAME=shop-db-login\nDB_PASSWORD=\nNEXT=line-two\nCACHE_KEY=users-by-name",
		"a.yml":            "password:\n  type: string\nsecretKeyRef:\n  name: shop-db\n  key: db-login\ntoken: ${{ secrets.A }}\npassword: !vault |\nid-token: write\ntoken: *shared\nnote: the password: ask around",
		"compose.yaml":     "A: ${DB_PASSWORD:?must-be-given}\nB: ${DB_PASSWORD:-}\nC: ${DB_PASSWORD:-${OTHER}}",
		".env.example":     "# JWT Configuration\n# Password authentication\n; Token expiration\n# password: see the vault\n# token or certificate",
		"b.yml":            "run: psql --no-password bookshop --password --quiet\nkey1: first-value\npassword: # below\nother: plain-words\nif: a.token || b.other",
		"main.tf":          "password = random_password.db.result\nvariable \"password\" {\n}\nvariable \"zone\" {\n default = \"far-north\"\n}",
		"messages/de.json": `{"password": "Passwort"}`,
		"package.json":     `{"jsonwebtoken": "latest-release"}`,
		"locales/de.json":  `{"password": "Passwort"}`,
		"settings.py":      "SECRET_KEY = read_from_vault\nFIELDS = ['password', 'surname']",
		"config.go":        "Password `json:\"pass\"`",
		"config.py":        `add_argument("--password", required=True)`,
		"c.yml":            "# --password overrides this\nhelp: give --password instead",
		"fetch.yml":        "credentials: same-origin",
		"Makefile":         "TOKEN := $(shell cat token)\nsecrets: build\n\t./rotate --password $(PW)\nget-token: install\n",
		"login.py":         "password = 'plain-words-here'",
		"README.md":        "password: plain-words-here",
	} {
		if f := NewFilter().ForFile(name, text); f.known != nil {
			t.Errorf("%s taught %v", name, f.known.forms)
		}
	}
}

func TestLearnedValuesSpareOtherText(t *testing.T) {
	f := NewFilter().WithSettings(maps.All(map[string]string{
		".env": "DB_USER=bookshop\nDB_PASSWORD=bookshop\nA_PASSWORD=sunshine\nB_PASSWORD=test\nC_PASSWORD=four plain words here\n", "secrets/db_password.txt": "green-kettle\n",
	}))
	const in = "bookshop sunshines B_PASSWORD=testing, sunshine four plain words here green-kettle DB_PASSWORD=bookshop"
	if got, want := runSplit(t, f, StreamOptions{}, in).text, "bookshop sunshines B_PASSWORD=testing, § § § DB_PASSWORD=§"; got != strings.ReplaceAll(want, "§", Redacted) {
		t.Errorf("got %q", got)
	}
}

func TestRedactLinesKeepsTheLines(t *testing.T) {
	text := "key: |\r\n" + keyBlock("PRIVATE KEY", "\r\n") + "\r\n\r\npassword: plain-words\r\n"
	want := "key: |\r\n" + strings.Repeat(Redacted+"\r\n", 5) + "\r\npassword: " + Redacted + "\r\n"
	if got := NewFilter().RedactLines("a.yml", text); got != want {
		t.Errorf("got %q", got)
	}
}
