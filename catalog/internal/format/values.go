package format

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"roster/catalog/internal/frontmatter"
	"roster/catalog/internal/jsonfile"
)

// jsonFields gives an object the shape that it would have as front matter. A null
// is as good as no key, unless it stands where a guard would.
func jsonFields(o *jsonfile.Object) (f frontmatter.Fields) {
	for _, key := range o.Keys() {
		if o.Has(key) || strings.EqualFold(key, GuardKey) {
			parsed, err := hujson.Parse(o.Values[key])
			if err != nil {
				o.Refuse(key, "valid")
			}
			f = append(f, frontmatter.Field{Key: key, Value: jsonValue(parsed)})
		}
	}
	return f
}

// jsonValue keeps the order of an object's keys, since of OpenCode's rules the last wins.
func jsonValue(parsed hujson.Value) (v frontmatter.Value) {
	switch node := parsed.Value.(type) {
	case *hujson.Array:
		v.Kind = frontmatter.List
		for _, item := range node.Elements {
			v.Items = append(v.Items, jsonValue(item))
		}
	case *hujson.Object:
		v.Kind = frontmatter.Map
		for _, member := range node.Members {
			v.Fields = append(v.Fields, frontmatter.Field{Key: jsonValue(member.Name).Text, Value: jsonValue(member.Value)})
		}
	case hujson.Literal:
		if node.Kind() != 'n' {
			v.Text = node.String()
		}
	}
	return v
}

// tomlValue converts what TOML decoded.
func tomlValue(decoded any) (v frontmatter.Value) {
	switch decoded := decoded.(type) {
	case nil:
	case []any:
		v.Kind = frontmatter.List
		for _, item := range decoded {
			v.Items = append(v.Items, tomlValue(item))
		}
	case map[string]any:
		v.Kind = frontmatter.Map
		for _, key := range slices.Sorted(maps.Keys(decoded)) {
			v.Fields = append(v.Fields, frontmatter.Field{Key: key, Value: tomlValue(decoded[key])})
		}
	default:
		v.Text = fmt.Sprint(decoded)
	}
	return v
}
