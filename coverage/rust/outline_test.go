package rust

import (
	"encoding/binary"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lanehand/coverage"
	"lanehand/coverage/covertest"
)

func TestEveryWordCounts(t *testing.T) {
	t.Parallel()
	words := strings.Fields(`fn fn impl for mod trait use as const struct enum pub match else # ! ; ; , => :: * 'a 'b' r#"}"# "é"`)
	covertest.CheckTokens(t, words, func(content []byte) coverage.Outline { return parse(content).Outline })
}

func TestDamagedProfilesAreRefused(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(r *rapid.T) {
		words := []uint64{profileMagic, 10, 0, 1, 0, 2, 0, 0, 0, 0, 64, 0, 0, 0, 0, 0, 7, 8, 64, 0, 0, 0, 2, 0, 3, 0}
		var raw []byte
		for _, word := range words {
			raw = binary.LittleEndian.AppendUint64(raw, word)
		}
		if whole, err := readProfile(raw); err != nil || len(whole[functionID{7, 8}]) != 2 || whole[functionID{7, 8}][0] != 3 {
			r.Fatalf("the whole profile gives %v, %v", whole, err)
		}
		if _, err := readProfile(raw[:rapid.IntRange(0, len(raw)-1).Draw(r, "length")]); err == nil {
			r.Fatal("a profile that is cut short is accepted")
		}
		raw[rapid.IntRange(0, len(raw)-1).Draw(r, "place")] = rapid.Byte().Draw(r, "byte")
		if damaged, err := readProfile(raw); err == nil && len(damaged) > 1 {
			r.Fatalf("one record gives %v", damaged)
		}
	})
}
