// Package compact encodes values that are stored in great numbers, or whose texts may hold any bytes. It writes CBOR.
package compact

import (
	"math"

	"github.com/fxamacker/cbor/v2"
)

// These options are valid, so neither can fail.
var (
	encoding, _ = cbor.EncOptions{String: cbor.StringToByteString}.EncMode()
	decoding, _ = cbor.DecOptions{ByteStringToString: cbor.ByteStringToStringAllowed, MaxArrayElements: math.MaxInt32}.DecMode()
)

// Marshal encodes a value.
func Marshal(value any) (string, error) {
	data, err := encoding.Marshal(value)
	return string(data), err
}

// Unmarshal decodes what Marshal wrote.
func Unmarshal(data string, into any) error { return decoding.Unmarshal([]byte(data), into) }
