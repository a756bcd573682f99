package mcpserver

import "github.com/goccy/go-json"

// Schemas stay flat, with one scalar type a property: several hosts and models
// reject type lists, $ref and $schema.
type objectSchema struct {
	Type                 string                    `json:"type"`
	Properties           map[string]propertySchema `json:"properties"`
	Required             []string                  `json:"required,omitempty"`
	AdditionalProperties *bool                     `json:"additionalProperties,omitempty"`
}

type propertySchema struct {
	Type        string   `json:"type"`
	Title       string   `json:"title,omitempty"`
	Description string   `json:"description"`
	Enum        []string `json:"enum,omitempty"`
	Minimum     *int     `json:"minimum,omitempty"`
	Maximum     int      `json:"maximum,omitempty"`
	Default     int      `json:"default,omitempty"`
}

func inputSchema(params []param) json.RawMessage {
	schema := objectSchema{Type: "object", Properties: map[string]propertySchema{}, AdditionalProperties: new(false)}
	for _, p := range params {
		property := propertySchema{Type: "string", Description: p.description, Enum: p.choices}
		if p.kind == integerParam {
			property.Type, property.Minimum, property.Default = "integer", &p.min, p.preset
			if p.max != maxOffset {
				property.Maximum = p.max
			}
		}
		schema.Properties[p.name] = property
		if p.required {
			schema.Required = append(schema.Required, p.name)
		}
	}
	encoded, _ := json.Marshal(schema) // strings, numbers and lists always encode
	return encoded
}
