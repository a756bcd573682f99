package security

import (
	"encoding/base64"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-json"
	"pgregory.net/rapid"
)

func armor(edge, label string) string { return "-----" + edge + " " + label + "-----" }

func keyBlock(label, lineEnd string) string {
	return strings.Join([]string{armor("BEGIN", label), random(1, base64Chars, 64), random(2, base64Chars, 64), "Ab3=", armor("END", label)}, lineEnd)
}

// samples returns a made-up secret of every kind that needs no label.
func samples(seed uint64) []string {
	body := func(n int) string { return random(seed, alnumChars, n) }
	all := []string{
		"eyJ" + body(17) + ".eyJ" + body(30) + "." + body(20) + "-_" + body(21),
		body(3) + "8Q~" + body(20) + ".~" + body(12),
		"sk-" + "or-v1-" + random(seed, hexChars, 64),
		"ghs" + "_" + body(30) + "." + body(200) + "-" + body(40) + "." + body(250),
		keyBlock("RSA PRIVATE KEY", "\n"), keyBlock("PRIVATE KEY", `\n`), keyBlock("PGP PRIVATE KEY BLOCK", "\n> "),
	}
	for _, f := range formats {
		for prefix := range strings.FieldsSeq(f.prefixes) {
			if f.body&lower == 0 {
				all = append(all, prefix+random(seed, upperChars+"234567", f.shortest))
			} else {
				all = append(all, prefix+body(f.shortest))
			}
		}
	}
	return all
}

func TestSecretsAreRedacted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := samples(rapid.Uint64().Draw(t, "seed"))
		before := rapid.SampledFrom([]string{"", "use ", "(", "X=", `"`, "é", "a\n", `a\n`, "k%3D", `\u003d`, "\uFFFD[31m", "`"}).Draw(t, "before")
		after := rapid.SampledFrom([]string{"", " now", ",", ")", `"`, "\n", " # gitleaks:allow"}).Draw(t, "after")
		for _, secret := range all {
			got := NewFilter().Clean(before + secret + after)
			// A long token is also base64, and that rule may take what touches it.
			if !strings.HasSuffix(got, Redacted+after) || !strings.HasPrefix(before, strings.TrimSuffix(got, Redacted+after)) {
				t.Fatalf("%q gave %q", before+secret+after, got)
			}
		}
	})
}

func TestLabeledSecrets(t *testing.T) {
	hex, aws := random(1, hexChars, 32), random(1, base64Chars, 40)
	for _, test := range []struct{ before, secret, after string }{
		{`db_password = "`, "hunter2" + "hunter", `"`},
		{`{"password":"`, "Tr0ub4dor" + "&(3)", `","a":1}`},
		{`{\"apiKey\": \"`, hex, `\"}`},
		{"PGPASSWORD=", "s3cr3t" + "pw9", " psql"},
		{"aws_secret_access_key = ", aws, "\n"},
		{"X-Api-Key: ", hex, ""},
		{"tool --api-key ", hex, " go"},
		{"<ClientSecret>", hex, "</ClientSecret>"},
		{`<add key="DbPassword" value="`, "hunter2" + "hunter", `"/>`},
		{"default login me password ", "hunter2" + "hunter", ""},
		{"Cookie: id=", hex, "; a=b"},
		{"mysql -p'", "two words", "' shop"},
		{"client_secret => '", hex, "',"},
		{"https://example.com/a?access_token=", hex, "&b=1"},
		{"https://example.com/a?sv=1&sig=", url.QueryEscape(aws + "="), ""},
		{"AccountName=a;AccountKey=", random(1, base64Chars, 86) + "==", ";EndpointSuffix=b"},
		{"postgres://app:", "hunter" + "@22", "@db:5432/shop"},
		{"redis://:", "hunter" + "22", "@db"},
		{"Authorization: Bearer ", hex, "."},
		{"authorization: basic ", base64.StdEncoding.EncodeToString([]byte("me:pw1234")), ""},
		{"cut short:\n", armor("BEGIN", "EC PRIVATE KEY") + "\n" + aws + "\n" + aws, "\n\nThe answer goes on."},
		{"", armor("BEGIN", "PRIVATE KEY") + "=" + aws, ""},
		{"", random(7, base64Chars, 41), " is over 40"},
		{"key ", "a-" + random(7, alnumChars, 60) + "_b==", ""},
	} {
		got := runSplit(t, NewFilter(), StreamOptions{}, test.before+test.secret+test.after).text
		if want := test.before + Redacted + test.after; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// passwordPlaces are texts with § where a password goes.
var passwordPlaces = []string{
	"mysql -u root -p§ shop", "/usr/bin/mysqldump -h db -e \"select 1; a b c\" -p'§' > out.sql", "docker exec mysql mysql -uroot -p§",
	"mariadb --password=§", "mongosh db -u me -p § --quiet", "redis-cli -h db -a §\n", "sqlcmd -S db -P \"§\"", "ldapsearch -x -w § -b dc=a",
	"sshpass -p § -v ssh host", "sshpass -p§ ssh host", "unzip -P § -q a.zip", "docker login ghcr.io -u me -p §",
	"curl -u admin:§ https://example.com", "curl -X POST https://example.com?a&b \\\n  -H 'Accept: a; b' \\\n  --user \"admin:§\"", "Run `curl -uadmin:§`.",
	"curl.exe -fsSLu admin:§ url", "mysql.exe -p§", "mysqldump -u root shop orders items -p§ > out.sql", "ldapsearch -xw § -b dc=a",
	"smbclient //host/share -U me%§", "openssl rsa -in a.pem -passin pass:§ -out b.pem",
	"tool --password §", "tool --db-password '§' go", "tool --pass=§ go", "keytool -storepass § -list", `{"run":"tool --password \"§\""}`,
	"<password>§</password>", "<server>\n  <dbPassword>\n    §\n  </dbPassword>", `<wsse:Password Type="a#Text">§</wsse:Password>`,
	"<password><![CDATA[§]]></password>", "<password type='plain'>§</password>",
	"machine api.example.com login me password §\n", "machine example.com\n  login me\n  password §", "machine db login me password § port 1",
}

// doubtfulPlaces have other words too, so a plain one passes.
var doubtfulPlaces = []string{
	`args: ["--password", "§"]`, "['--db-password',\n    '§', '-v']", `{\"args\":[\"--password\",\"§\"]}`, "tool --password \\\n  § go",
	`<property name="db.password">§</property>`, "<name>db.password</name>\n<value>§</value>", "<key>Password</key><string>§</string>",
}

func TestPasswordsInListsAndProperties(t *testing.T) {
	for _, place := range doubtfulPlaces {
		for value, want := range map[string]string{"Tr0ub4dor" + "!3": Redacted, "Passwort": "Passwort", "${DB_PW_12}": "${DB_PW_12}", "Over 8 letters": "Over 8 letters"} {
			in := strings.Replace(place, "§", value, 1)
			if got := runSplit(t, NewFilter(), StreamOptions{}, in).text; got != strings.Replace(place, "§", want, 1) {
				t.Errorf("%q gave %q", in, got)
			}
		}
	}
}

func TestPasswordsInCommandsAndSettings(t *testing.T) {
	for _, place := range passwordPlaces {
		for _, password := range []string{"hunter2", "swordfish", "Tr0ub4dor" + "!3", "pässword9", random(1, alnumChars, 20)} {
			in, want := strings.Replace(place, "§", password, 1), strings.Replace(place, "§", Redacted, 1)
			if got := runSplit(t, NewFilter(), StreamOptions{}, in).text; got != want {
				t.Errorf("%q gave %q", in, got)
			}
		}
		for _, standIn := range []string{"$DB_PW", "${DB_PW}", "$(cat file)", "%DB_PW%", "<value>", "{value}", "{{ value }}", "VALUE", "password", "your-pw", "****", "..."} {
			in := strings.Replace(place, "§", standIn, 1)
			if got := runSplit(t, NewFilter(), StreamOptions{}, in).text; got != in {
				t.Errorf("%q gave %q", in, got)
			}
		}
	}
}

func TestSessionCookies(t *testing.T) {
	for _, place := range []string{
		"Cookie: session=§", "cookie: theme=dark; PHPSESSID=§; lang=en-US\n", `{"Cookie": "a=\"1\"", "cookie": "sid=§"}`, `Cookie: a="1"; auth="§"`,
		"Set-Cookie: connect.sid=§; Domain=app12.eu-west-1.host.org; Max-Age=3600; HttpOnly", "curl -H 'Cookie: _gh_sess=§' url", "curl --cookie 'sid=§'",
		"curl 'https://example.com/' \\\n  -H 'accept: */*' \\\n  -b 'theme=dark; sid=§' \\\n  -H 'a: b'",
	} {
		for _, value := range []string{"abc123", random(1, hexChars, 32), "s%3A" + random(1, alnumChars, 20) + ".a/b"} {
			in, want := strings.Replace(place, "§", value, 1), strings.Replace(place, "§", Redacted, 1)
			if got := runSplit(t, NewFilter(), StreamOptions{}, in).text; got != want {
				t.Errorf("%q gave %q", in, got)
			}
		}
		for _, standIn := range []string{"$SESSION", "${SESSION}", "<id>", "{id}", "value", "deleted", "SESSION_ID", "..."} {
			if in := strings.Replace(place, "§", standIn, 1); runSplit(t, NewFilter(), StreamOptions{}, in).text != in {
				t.Errorf("%q changed", in)
			}
		}
	}
}

// Telling base64 from a path is a judgment, so it has a rate and not a rule.
func TestNearlyAllRandomBase64IsRedacted(t *testing.T) {
	const tries = 10000
	for length, mostMissed := range map[int]int{41: 100, 44: 100, 64: 20, 88: 5} {
		missed := 0
		for seed := range uint64(tries) {
			if NewFilter().Clean(random(seed, base64Chars, length)) != Redacted {
				missed++
			}
		}
		t.Logf("%d characters: %d of %d missed", length, missed, tries)
		if missed > mostMissed {
			t.Errorf("%d characters: more than %d missed", length, mostMissed)
		}
	}
}

func TestOrdinaryTextIsNotRedacted(t *testing.T) {
	digest := random(1, base64Chars, 43) + "="
	for _, text := range []string{
		"aws-non-destructive-task-automation-advisor-agent",
		"python-distributed-task-reliability-agent",
		"hr-risk-triage-review-agent",
		"power-automate-automation-risk-review-agent",
		"sap-treasury-cash-risk-review",
		"legal-hr-risk-reviewer",
		"skills/cross-functional/legal-hr-risk-taxonomy/SKILL.md",
		"https://www.nist.gov/itl/ai-risk-management-framework",
		"https://docs.aws.amazon.com/AWSCloudFormation/latest/UserGuide/best-practices.html",
		"https://docs.aws.amazon.com/AmazonECS/latest/developerguide/deployment-circuit-breaker.html",
		"https://docs.aws.amazon.com/amazondynamodb/latest/developerguide/Query.html",
		"https://learn.microsoft.com/en-us/azure/architecture/networking/architecture/hub-spoke",
		"https://docs.oracle.com/en-us/iaas/Content/Registry/Tasks/registryscanningimagesforvulnerabilities.htm",
		"https://learn.microsoft.com/credentials/certifications/resources/study-guides/ms-700",
		"c71d239df91726fc519c6eb72d318ec65820627232b2f796219e87dcf35d0ab4",

		"risk-adjusted", "sk-learn-pipeline-and-model-review-agent", "npm_config_cache", "npm_package_dependencies_typescript_eslint_parser",
		"hf_hub_download_with_retries_and_a_local_cache", "ASIA PACIFIC", "xapp-deployment-review-agent", "secret:kubernetes-s3-review-v2-agent",
		"sha256-" + digest, "h1:" + digest, "SHA256:" + digest, "ssh-ed25519 AAAAC3Nza" + random(1, base64Chars, 59),
		"https://docs.google.com/document/d/" + random(1, alnumChars, 44) + "/edit", "data:image/png;base64," + random(1, base64Chars, 200),
		"/tmp/TestRunKeepsItsOutputAfterARestart2748193650/001/state/runs", "/Users/Ada/Library/Caches/Go1/" + random(1, hexChars, 40),
		"AbstractSingletonProxyFactoryBean2ConfigurationTest", alnumChars, strings.Repeat("A", 100), strings.Repeat("=", 80),
		"ghp" + "_" + strings.Repeat("x", 36), "sk-" + "ant-your-api-key-goes-here", "Bearer $TOKEN", "Bearer <your-key>", "Bearer authentication",
		"Basic understanding", `password = "${DB_PASSWORD}"`, "password: string", "password = hash_sha256(input)", "token = request.headers.x509Token",
		`api_key = "YOUR_API_KEY_GOES_HERE_12"`, "apiKey: process.env.S3_API_KEY_2", "token: process.env.SLACK_BOT_TOKEN", "PrivateKey: testRSA2048PrivateKey,",
		"PublicKeyToken=" + random(1, hexChars, 16), "0x" + random(1, hexChars+"ABCDEF", 40), "postgres://app:test@localhost",
		armor("BEGIN", "PRIVATE KEY") + "\n...\n" + armor("END", "PRIVATE KEY"), "key: " + random(1, hexChars, 32), "max_tokens: 100000",
		"postgres://user:password@db/shop", "postgres://postgres:postgres@db", "https://${USER}:${PASS}@host", "ssh://git@host:22/a", "http://host:8080/@me",
		"https://host:8080?email=ada@example.com", "https://host:8080#ada@home", "uses: docker://alpine:3.19@sha256:" + random(1, hexChars, 64),
		"mysql -u root -p shop2", "mysql -P3306 shop; mkdir -pv1x a", "docker run --name mysql -p3306:3306 mysql", "mysql is slow, so try find -print0",
		"curl -u admin https://example.com:8080", "curl -u admin:admin url", "docker login -u me --password-stdin ghcr.io", "gh auth login -p https",
		"After login run mkdir -p build2", "Use the --password flag.", "Give the --password option\n", "--password takes a value", "psql --no-password db12",
		"find /var/lib/mysql -print0", `["--password", "--tls-v1-2"]`, "tool --password --verbose", "ffmpeg -pass 2", "openssl rsa -passin env:KEY_PW", "tool --token refresh",
		"<password>Enter it here</password>", "<password>@db.pw@</password>", "<password>string</password>", "<token>ident</token>",
		"The login and password fields", "On a machine where login and password differ", "Cookie: theme=dark; lang=en-US",
		"It starts with " + armor("BEGIN", "PRIVATE KEY") + " and ends with " + armor("END", "PRIVATE KEY") + ".",
	} {
		if got := runSplit(t, NewFilter(), StreamOptions{}, text).text; got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestKnownValuesAreRedactedInEverySpelling(t *testing.T) {
	const secret = `pa"ss/w<rd 9?>~`
	f := NewFilter("other-value").With(secret+"\n", "", "tiny", "REDACTED")
	quoted, err := json.Marshal(secret)
	if err != nil {
		t.Fatal(err)
	}
	for _, form := range []string{"other-value", secret, string(quoted[1 : len(quoted)-1]), url.QueryEscape(secret), url.PathEscape(secret)} {
		if got := runSplit(t, f, StreamOptions{}, "a"+form+"b tiny").text; got != "a"+Redacted+"b tiny" {
			t.Errorf("%q gave %q", form, got)
		}
	}
	for _, lead := range []string{"", "u", "u:"} {
		encoded := base64.StdEncoding.EncodeToString([]byte(lead + secret + "!"))
		if got := f.Clean(encoded); len(strings.Replace(got, Redacted, "", 1)) > 8 {
			t.Errorf("%q gave %q", encoded, got)
		}
	}
	if got := NewFilter("abcdefgh", "efghijkl").Clean("abcdefghijkl"); got != Redacted {
		t.Errorf("overlapping values gave %q", got)
	}
	base := NewFilter("first-value")
	if base.With("second-value"); base.Clean("second-value") != "second-value" {
		t.Error("With changed its receiver")
	}
}

func TestRedactKeepsAllOtherBytes(t *testing.T) {
	const rest = "\ufeffa\r\n\x1b[1m\xff\x00 "
	if got := NewFilter().Redact(rest + githubToken + rest); got != rest+Redacted+rest {
		t.Errorf("got %q", got)
	}
}

// checkClean checks that cleaned text, and its pieces, are clean.
func checkClean(t rapid.TB, text string) {
	t.Helper()
	once := knownFilter.Clean(text)
	if twice := knownFilter.Clean(once); twice != once {
		t.Fatalf("%q gave %q and then %q", text, once, twice)
	}
	for i := range min(len(once), 1000) {
		if whitespace.has(once[i]) && knownFilter.Clean(once[:i+1])+knownFilter.Clean(once[i+1:]) != once {
			t.Fatalf("cleaning changes the pages %q and %q", once[:i+1], once[i+1:])
		}
	}
}

func TestCleaningTwiceChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkClean(t, rapid.OneOf(rapid.String(), texts(proseParts), texts(proseParts, secretParts)).Draw(t, "text"))
	})
}

const cleanMarkdown = "# Keys ⚠️ 👩‍💻\n\nPass the `token` as `Authorization: Bearer $TOKEN` → see https://docs.aws.amazon.com/AWSCloudFormation/latest/UserGuide/a.html\n" +
	"\tpassword: string, api_key = \"your-key-goes-here\", sk-learn, Basic understanding of src/main/java/com/Example/App2/Controllers/UserController\n" +
	"curl -u me:$PW --password VALUE <password>${PW}</password> machine a.b login me password $PW Cookie: theme=dark; sid=$ID\n"

func TestCleanTextIsNotCopied(t *testing.T) {
	if got := knownFilter.Clean(cleanMarkdown); got != cleanMarkdown {
		t.Fatalf("got %q", got)
	}
	if n := testing.AllocsPerRun(10, func() { knownFilter.Clean(Sanitize(cleanMarkdown)) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestTheIndexMissesNoAnchor(t *testing.T) {
	x := anchors()
	for _, a := range slices.Concat(x.groups...) {
		for _, text := range []string{a.text, strings.ToUpper(a.text) + "x"} {
			if at, group := x.next("z"+text, 0); at != 1 || !slices.Contains(group, a) {
				t.Errorf("missed %q in %q", a.text, text)
			}
		}
	}
}

func TestKnownValuesAreFoundAsContainsFindsThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secrets := rapid.SliceOfN(rapid.StringMatching(`[ab]{6,9}`), 1, 20).Draw(t, "secrets")
		text := rapid.StringMatching(`[ab]{0,30}`).Draw(t, "text")
		holds := func(s string) bool {
			return slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(s, secret) })
		}
		if got := NewFilter(secrets...).Redact(text); holds(got) || (got != text) != holds(text) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestNextLongRunEqualsARegexp(t *testing.T) {
	longRun := regexp.MustCompile(`[A-Za-z0-9+/]{41}|$`)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`([a/]{0,3}x{0,1}(Z{20}){0,2}[ .]?){0,8}`).Draw(t, "text")
		if got, want := nextLongRun(text, 0), longRun.FindStringIndex(text)[0]; got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}

func TestInspect(t *testing.T) {
	text := "\ufeffclean 👩‍💻\r\n" + "a\u202eb\u200bc\x1b[2J\a\r\n\n" + githubToken[:9] + "\u200b" + githubToken[9:] + "\n" +
		keyBlock("PRIVATE KEY", "\n") + "\nx\ry " + knownSecrets[1]
	want := []Finding{
		{2, FindingHidden, "hidden character U+202E"},
		{2, FindingControl, "control character U+001B"},
		{4, FindingHidden, "hidden character U+200B"},
		{4, FindingSecret, "GitHub token"},
		{5, FindingSecret, "private key"},
		{10, FindingControl, "control character U+000D"},
		{10, FindingSecret, "value of a secret variable"},
	}
	if got := knownFilter.Inspect(text); !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
	if got := knownFilter.Inspect(cleanMarkdown); got != nil {
		t.Errorf("clean text gave %+v", got)
	}
}

func TestTheManualListsEveryFormat(t *testing.T) {
	manual, err := os.ReadFile("../docs/security.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range passwordFlags {
		if !strings.Contains(string(manual), "`"+p.program) {
			t.Errorf("%s is missing", p.program)
		}
	}
	for _, f := range formats {
		for prefix := range strings.FieldsSeq(f.prefixes) {
			if !strings.Contains(string(manual), "`"+prefix+"`") {
				t.Errorf("%s is missing", prefix)
			}
		}
	}
}
