package security

import (
	"os"
	"strings"
	"testing"

	"github.com/goccy/go-json"
)

// generatedPlaces are texts with § where a generated password goes.
var generatedPlaces = []string{
	`os.environ["DB_PASSWORD"] = "§"`, `os.getenv("DB_PASSWORD", "§")`, `define('DB_PASSWORD', '§');`, "ENV DB_PASSWORD §\n",
	"CREATE USER a WITH PASSWORD '§';", "password: |\n  §\n", "- name: DB_PASSWORD\n  value: §\n",
	`auth=("admin", "§")`, `["mysql", "-p§"]`, "http -a admin:§ example.org", "http -a bob:§ example.org",
	"variable \"db_password\" {\n  type      = string\n  sensitive = true\n  default   = \"§\"\n}",
	`const pw = process.env.DB_PASS ?? '§';`, `: "${DB_PASSWORD:-§}"`, `val apiKey: String = "§"`, "def get_password():\n    return '§'",
	"ALTER USER 'a'@'%' IDENTIFIED BY '§';", `smtp.login("me@example.org", "§")`, `DriverManager.getConnection(url, "app", "§")`,
	"connect(\n  host,\n  'app',\n  '§')", `ConvertTo-SecureString "§" -AsPlainText`, "echo 'root:§' | chpasswd", "htpasswd -b users bob §",
	"rabbitmqctl add_user bob §", "sqlplus scott/§@db.internal.example.org", `sql.Open("mysql", "app:§@tcp(db:3306)/shop")`,
	"Server=db;Uid=app;Pwd=§;Encrypt=true", "user,password\nbob,§\n", "| Password | `§` |", "**Password:** §", "The password is §.",
	"Password:\n\n```\n§\n```", `{"name":"DB_PASSWORD","type":"SecureString","value":"§"}`, `{\"secret\": [\"§\"]}`, `PASSWORD\n§\nnext`,
	"requirepass §", "AUTH §", "7z a -p§ a.7z", "The API key is §", "https://§@git.example.org/a.git", "password=§&user=bob",
	`page.fill("#password", "§")`, `#define WIFI_PSK "§"`, `$pass = '§';`, `new Sequelize("shop", "app", "§")`,
}

func TestGeneratedValuesAfterALabel(t *testing.T) {
	for _, place := range generatedPlaces {
		in, want := strings.Replace(place, "§", random(1, alnumChars, 14), 1), strings.Replace(place, "§", Redacted, 1)
		if got := runSplit(t, NewFilter(), StreamOptions{}, in).text; got != want {
			t.Errorf("%q gave %q", in, got)
		}
		for _, standIn := range []string{"$DB_PW", "${DB_PASSWORD}", "<value>", "dbPasswordFromVault", "settings.DATABASE_LOGIN", "YOUR_VALUE_HERE", "xxxxxxxxxxxxxx"} {
			if in := strings.Replace(place, "§", standIn, 1); NewFilter().Clean(in) != in {
				t.Errorf("%q gave %q", in, NewFilter().Clean(in))
			}
		}
	}
}

// Telling a generated value from a name is a judgment, so it has a rate.
func TestNearlyAllGeneratedValuesAreRedacted(t *testing.T) {
	for _, kind := range []struct {
		alphabet      string
		length, least int // in 100
	}{{alnumChars, 14, 96}, {alnumChars, 24, 97}, {base64Chars, 24, 94}, {alnumChars + "!#%^*-_", 20, 90}, {alnumChars[26:], 16, 85}} {
		caught, tries := 0, 0
		for _, place := range generatedPlaces {
			for range 40 {
				tries++
				value := random(uint64(tries), kind.alphabet, kind.length)
				if got := NewFilter().Clean(strings.Replace(place, "§", value, 1)); !strings.Contains(got, value[2:10]) && !strings.Contains(got, value[len(value)-8:]) {
					caught++
				}
			}
		}
		t.Logf("%d of %q: %d of %d", kind.length, kind.alphabet, caught, tries)
		if caught*100 < tries*kind.least {
			t.Errorf("that is under %d in 100", kind.least)
		}
	}
}

func TestASecretNameIsOneInTheEnvironmentAndInText(t *testing.T) {
	for name := range strings.FieldsSeq("SECRET_KEY_BASE MAILGUN_KEY KEY PASS SSHPASS GH_PAT REDIS_AUTH SENTRY_DSN ADMIN_JWT LOGIN_COOKIE MYSQL_PWD DB_PW " +
		"API_KEY_2 DB_PASSWORD_PROD GITHUBTOKEN CONNECTION_STRING SLACK_WEBHOOK_URL stripeKey mailgun.key x-api-key") {
		for _, value := range []string{random(1, hexChars, 32), random(1, hexChars, 128), random(1, alnumChars, 14)} {
			if got := NewFilter().Clean(name + "=" + value); got != name+"="+Redacted || len(ChildEnv([]string{name + "=" + value})) > 0 {
				t.Errorf("%s gave %q", name, got)
			}
		}
	}
}

func TestIdentifiersNearALabelStay(t *testing.T) {
	id, digest := random(1, alnumChars, 14), random(1, hexChars, 40)
	for _, text := range []string{
		"a.go:3:// login with password\nb2/c.go:12:x := 1", "netrc:1:machine a.b login me password\nsrc/db2.go:7:func f() {",
		"The token was rotated in " + digest, "uses: acme/secret-scan@" + digest, "token: x\nrequest_id: " + id, "user: " + id,
		"PUBLIC_KEY=" + digest, "cache_key: " + digest, "next_page_token=" + id, "secret in auth-service-7d9f8b6c5-x2x4z",
		"golang.org/x/oauth2 v0.1.0 h1:" + random(1, base64Chars, 43) + "=", "The secret is at https://example.org/d/" + id,
		"key, err := tls.X509KeyPair(a, b)", `fields = ("password", "password2")`, "connect to PostgreSQL or YugabyteDB",
	} {
		if got := runSplit(t, NewFilter(), StreamOptions{}, text).text; got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

// The cases were written by a model that had not seen the rules.
func TestEverydayWaysToWriteAPassword(t *testing.T) {
	data, err := os.ReadFile("testdata/passwords.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct{ Name, Text string }
	if err := json.Unmarshal(data, &cases); err != nil || len(cases) != 40 {
		t.Fatalf("%d cases: %v", len(cases), err)
	}
	for i, c := range cases {
		in := strings.Replace(c.Text, "@V@", random(uint64(i), alnumChars, 14), 1)
		if got := runSplit(t, NewFilter(), StreamOptions{}, in).text; got != strings.Replace(c.Text, "@V@", Redacted, 1) {
			t.Errorf("%s gave %q", c.Name, got)
		}
	}
}
