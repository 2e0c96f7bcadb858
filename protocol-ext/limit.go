package ext

// MaxText is the size of the longest task, comment, message or answer, in bytes.
const MaxText = 1 << 20

// CheckText refuses a text that is longer than MaxText.
func CheckText(what, text string) error {
	if len(text) > MaxText {
		return Errorf(Invalid, "%s is over the limit of %d MiB; name files instead of quoting them", what, MaxText>>20)
	}
	return nil
}
