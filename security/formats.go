package security

// A format is a kind of token that its issuer marks with a prefix.
type format struct {
	name     string
	prefixes string // apart by spaces
	body     class
	shortest int // bytes after the prefix; formats grow, so the whole run is taken
	// unbroken is for prefixes that also start ordinary names, as in
	// npm_config_cache: the body must have this many letters and digits in a row.
	unbroken int
}

const (
	dotted = urlSafe | dot
	padded = base64Any | equals
)

var formats = []format{
	{"GitHub token", "ghp_ gho_ ghu_ ghr_", urlSafe, 30, 20},
	{"GitHub token", "ghs_", dotted, 30, 12},
	{"GitHub token", "github_pat_", urlSafe, 22, 16},
	{"GitLab token", "glpat- glrt- gldt-", dotted, 20, 0},
	{"npm token", "npm_", urlSafe, 36, 30},
	{"PyPI token", "pypi-AgE", urlSafe, 50, 0},
	{"RubyGems key", "rubygems_", urlSafe, 48, 48},
	{"Docker token", "dckr_pat_ dckr_oat_", urlSafe, 27, 0},
	{"Anthropic key", "sk-ant-", urlSafe, 20, 0},
	{"OpenAI key", "sk-proj- sk-svcacct- sk-admin-", urlSafe, 20, 0},
	{"API key", "sk-", urlSafe, 20, 20},
	{"Google API key", "AIza", urlSafe, 35, 0},
	{"Google API key", "AQ.", urlSafe, 50, 0},
	{"Google OAuth credential", "ya29. GOCSPX-", dotted, 20, 0},
	{"Hugging Face token", "hf_", urlSafe, 34, 30},
	{"Groq key", "gsk_", urlSafe, 48, 40},
	{"xAI key", "xai-", urlSafe, 70, 20},
	{"Perplexity key", "pplx-", urlSafe, 48, 40},
	{"Replicate token", "r8_", urlSafe, 37, 20},
	{"NVIDIA key", "nvapi-", urlSafe, 60, 0},
	{"LangSmith key", "lsv2_pt_ lsv2_sk_", urlSafe, 32, 32},
	{"AWS key id", "AKIA ASIA ABIA ACCA", upper | digit, 16, 0},
	{"AWS Bedrock key", "ABSK bedrock-api-key-", padded, 100, 0},
	{"Alibaba key id", "LTAI", alnum, 17, 0},
	{"DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", urlSafe, 64, 0},
	{"Cloudflare token", "cfut_ cfat_", urlSafe, 48, 0},
	{"Vercel token", "vcp_ vck_ vca_ vci_ vcr_", urlSafe, 56, 0},
	{"Supabase key", "sbp_ sb_secret_", urlSafe, 31, 0},
	{"Databricks token", "dapi", urlSafe, 32, 32},
	{"Vault token", "hvs. hvb.", urlSafe, 24, 0},
	{"Terraform Cloud token", "atlasv1.", urlSafe | equals, 60, 0},
	{"Pulumi token", "pul-", urlSafe, 40, 40},
	{"Doppler token", "dp.pt.", urlSafe, 43, 0},
	{"Tailscale key", "tskey-", urlSafe, 24, 0},
	{"1Password token", "ops_eyJ", padded, 200, 0},
	{"Slack token", "xoxb- xoxp- xoxe- xoxa- xapp-", urlSafe, 20, 0},
	{"Slack webhook", "hooks.slack.com/services/", base64Std, 40, 20},
	{"Stripe key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", urlSafe, 10, 10},
	{"SendGrid key", "SG.", dotted, 66, 0},
	{"Shopify token", "shpat_", urlSafe, 32, 32},
	{"Atlassian token", "ATAT", urlSafe | equals, 100, 0},
	{"Linear key", "lin_api_", urlSafe, 40, 40},
	{"Notion token", "ntn_", urlSafe, 46, 40},
	{"Grafana token", "glsa_ glc_", padded, 40, 0},
	{"Sentry token", "sntryu_ sntrys_", padded, 64, 0},
	{"age key", "AGE-SECRET-KEY-1", alnum, 58, 0},
}
