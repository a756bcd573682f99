package security

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestSecretNamesAreDetected(t *testing.T) {
	names := rapid.StringMatching(`[A-Za-z_]{0,8}(?i:_SECRET|_KEY|_TOKEN|_PASSWORD|_CREDENTIAL)[A-Za-z_]{0,8}`).Filter(printable.all)
	rapid.Check(t, func(t *rapid.T) {
		name := names.Draw(t, "name")
		if child := ChildEnv([]string{name + "=x"}); !IsSecretName(name) || child == nil || len(child) > 0 {
			t.Fatalf("IsSecretName = %v, ChildEnv = %#v", IsSecretName(name), child)
		}
	})
	for name, want := range map[string]bool{
		"AWS_SECRET_ACCESS_KEY": true, "github_token": true, "NPM_TOKEN": true, "PGPASSWORD": true, "MYSQL_PWD": true, "TOKEN": true, "DATABASE_URL": true,
		"PATH": false, "HOME": false, "PWD": false, "OLDPWD": false, "KEYBOARD": false, "GIT_AUTHOR_NAME": false, "TOKENIZERS_PARALLELISM": false,
	} {
		if IsSecretName(name) != want {
			t.Errorf("IsSecretName(%q) = %v", name, !want)
		}
	}
}

func TestChildEnvAndSecretValues(t *testing.T) {
	login := "://me:" + "url-pass-1@host"
	harmless := []string{"PATH=/bin", "=C:=C:\\", "GIT_CONFIG_KEY_0=safe.directory", "HTTPS_PROXY=http" + login, "MODEL_API_KEY=model-key-1"}
	environ := append([]string{
		"GITHUB_TOKEN=" + githubToken + "\n", "QUEUE=amqp" + login, "MAX_TOKENS=100000", "POSTGRES_PASSWORD=postgres", "EMPTY_KEY=",
		"GOOGLE_APPLICATION_CREDENTIALS=/home/ada/key.json", "OAUTH_TOKEN_URL=https://example.com/token",
	}, harmless...)
	if got := ChildEnv(environ, "MODEL_API_KEY"); !slices.Equal(got, harmless) {
		t.Errorf("ChildEnv = %q", got)
	}
	if got, want := SecretValues(environ), []string{githubToken, "model-key-1", "url-pass-1"}; !slices.Equal(got, want) {
		t.Errorf("SecretValues = %q, want %q", got, want)
	}
}
