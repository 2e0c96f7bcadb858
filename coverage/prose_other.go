//go:build !linux

package coverage

// watchOpens cannot tell here, so every file counts as opened.
func watchOpens(*Workspace, []string) func() map[string]bool {
	return func() map[string]bool { return nil }
}
