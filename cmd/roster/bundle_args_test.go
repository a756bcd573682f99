package main

import (
	"slices"
	"strings"
	"testing"
)

func TestExpandBundleArgs(t *testing.T) {
	const runner = "serve|--catalogs|--workdirs|--runner|openai|--key-env-if-set|BUNDLE_KEY"
	tests := []struct{ name, args, key, want string }{
		{"lists", "serve|--catalogs|/a|/b c|--workdirs|/x=y", "", "serve|--catalog=/a|--catalog=/b c|--workdir=/x=y"},
		{"empty lists", "serve|--catalogs|--workdirs", "", "serve"},
		{"empty strings", "serve|--catalogs||--workdirs||--runner||--model| ", "", "serve"},
		{
			"placeholders",
			"serve|--catalogs|${user_config.catalogs}|--runner|claude|--model|${user_config.model}|--allow-edit=${user_config.allow_edit}",
			"", "serve|--runner=claude",
		},
		{"typed with spaces", "serve|--catalogs|--runner| claude |--allow-edit=true", "", "serve|--runner=claude|--allow-edit=true"},
		{"key", runner, "k", "serve|--runner=openai|--api-key-env=BUNDLE_KEY"},
		{"empty key", runner, "", "serve|--runner=openai"},
		{"placeholder key", runner, "${user_config.api_key}", "serve|--runner=openai"},
		{"runner cleared", "serve|--catalogs|/a|--runner||--model|m|--key-env-if-set|BUNDLE_KEY", "k", "serve|--catalog=/a"},
		{"other flags", "serve|--host-folders|--catalogs|/a|--log-level|debug", "", "serve|--host-folders|--catalog=/a|--log-level=debug"},
		{"ordinary serve", "serve|--catalog|/a|--model|m", "", "serve|--catalog|/a|--model|m"},
		{"another command", "search|--|--catalogs|${user_config.x}", "", "search|--|--catalogs|${user_config.x}"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Setenv("BUNDLE_KEY", tt.key)
			got := expandBundleArgs(strings.Split(tt.args, "|"))
			if want := strings.Split(tt.want, "|"); !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}
