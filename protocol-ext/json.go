package ext

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Agents and repositories supply text that is not always UTF-8; it is shown mended rather than refused.
var encoding = json.JoinOptions(jsontext.AllowInvalidUTF8(true), json.Deterministic(true))

// Marshal encodes a value as the API does: an empty list is [], never null.
func Marshal(value any) ([]byte, error) { return json.Marshal(value, encoding) }

// Unmarshal decodes what Marshal encodes.
func Unmarshal(data []byte, value any) error { return json.Unmarshal(data, value, encoding) }
