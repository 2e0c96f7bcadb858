package store

import "strconv"

// Name is a path within a checkout, in a record. It may hold any bytes, which JSON strings may not.
type Name string

// MarshalText implements encoding.TextMarshaler.
func (n Name) MarshalText() ([]byte, error) { return []byte(strconv.Quote(string(n))), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *Name) UnmarshalText(text []byte) error {
	path, err := strconv.Unquote(string(text))
	*n = Name(path)
	return err
}
