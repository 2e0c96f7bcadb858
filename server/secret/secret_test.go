package secret

import (
	"strings"
	"testing"

	"lanehand/server/proc"
)

func FuzzAStreamHidesWhatTheWholeTextWould(f *testing.F) {
	f.Add("say abcabcab-1, abcabcab and abcab", []byte{1})
	f.Add("abcababcabcab-1abcabcab-", []byte{3, 1, 7})
	f.Add("xyzxyzxyzxyzxyz", []byte{2})
	for _, value := range []string{"abcabcab-1", "abcabcab", "xyzxyzxy"} {
		Learn(value)
	}
	f.Fuzz(func(t *testing.T, text string, sizes []byte) {
		var stream Stream
		var out strings.Builder
		for i, rest := 0, text; rest != ""; i++ {
			size := len(rest)
			if len(sizes) > 0 {
				size = min(size, max(1, int(sizes[i%len(sizes)])))
			}
			out.WriteString(stream.Next(rest[:size]))
			rest = rest[size:]
		}
		if got := out.String() + stream.Held(); got != Hide(text) {
			t.Errorf("got %q, want %q", got, Hide(text))
		}
	})
}

func TestWhatCountsAsASecret(t *testing.T) {
	env := proc.Env{"SERVICE_TOKEN=from-the-environment", "DB_PASSWORD=postgres", "SSH_KEY=/home/me/.ssh/id_ed25519", "PAT=named-by-a-header"}
	LearnEnvironment(env)
	for name, value := range map[string]string{
		"Authorization": "Bearer $PAT", "API_KEY": `with"quote`, "LICENCE": "9f8e7d6c5b4a39281706f5e4", "DATABASE": "postgres://me:in-an-address@db/shop",
		"REPOSITORY": "some-owner/some-repository", "X-Team": "platform-engineering-team",
	} {
		LearnSetting(name, value, env)
	}
	for _, value := range []string{"from-the-environment", "named-by-a-header", `with"quote`, `with\"quote`, "9f8e7d6c5b4a39281706f5e4", "in-an-address"} {
		if got := Hide(value); got != Hidden {
			t.Errorf("%s is shown as %s", value, got)
		}
	}
	const plain = "Bearer postgres /home/me/.ssh/id_ed25519 some-owner/some-repository platform-engineering-team from-the-environment"
	if Forget("from-the-environment"); Hide(plain) != plain {
		t.Errorf("too much is hidden: %s", Hide(plain))
	}
}
