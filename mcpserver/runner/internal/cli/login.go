package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"roster/security/cleartext"
	"roster/security/proc"
)

// The secret variables by which each cloud's SDK logs in. They open a whole
// account, so a CLI gets them only when it is set to use that cloud.
var (
	awsLogin = []string{
		"AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN",
		"AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE",
		"AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
		"AWS_CONTAINER_AUTHORIZATION_TOKEN", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
	}
	azureLogin  = []string{"AZURE_CLIENT_SECRET", "AZURE_CLIENT_CERTIFICATE_PASSWORD", "AZURE_FEDERATED_TOKEN_FILE", "AZURE_TOKEN_CREDENTIALS"}
	googleLogin = []string{"GOOGLE_APPLICATION_CREDENTIALS"}
)

// keepenv gives the child these variables of the server's.
func (r *run) keepenv(names ...string) {
	for _, name := range names {
		r.setenv(name, proc.Getenv(r.host.Environ, name))
	}
}

// checkBaseURL refuses an address to which the CLI would send its login unencrypted.
func (c *runner) checkBaseURL(ctx context.Context) error {
	if c.config.BaseURL == "" {
		return nil
	}
	base, _ := url.Parse(c.config.BaseURL) // newRunner has checked it
	if err := cleartext.Check(ctx, base); err != nil {
		return fmt.Errorf("base_url: %w", err)
	}
	return nil
}

// loginTrouble matches how the CLIs and their providers word a refused or
// missing login.
var loginTrouble = pattern(`(?i)\b(status|HTTP|error):? 401\b|unauthenticated|invalid.api.key|API key not valid|` +
	`not logged in|no authentication information|authentication failed|missing environment variable|` +
	`(load|resolve|no) (AWS |the default )?credentials|` +
	`set an auth method|must specify the GEMINI_API_KEY|manual authorization is required|IneligibleTier|no longer supported for Gemini`)

// loginError puts advice before err.
func (k *kind) loginError(err error) error {
	advice := fmt.Errorf("%s could not log in. To log in, %s. If your login needs another secret variable, name it in the runner's pass_env.", k.title, k.login) //nolint:staticcheck // sentences, on a line of their own
	return errors.Join(advice, err)
}
