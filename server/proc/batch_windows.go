package proc

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/windows"
)

var (
	plainWord          = regexp.MustCompile(`^[\w./\\:@+-]+$`)
	slashesBeforeQuote = regexp.MustCompile(`(\\+)("|$)`)
)

// protectArguments makes each argument of a .cmd or .bat launcher arrive as the text that it is.
// Windows hands such a file's command line to cmd.exe, which would act on &, |, > and ^.
func protectArguments(cmd *exec.Cmd) error {
	if extension := strings.ToLower(filepath.Ext(cmd.Path)); extension != ".cmd" && extension != ".bat" {
		return nil
	}
	words := slices.Concat([]string{cmd.Path}, cmd.Args[1:])
	for i, word := range words {
		// Quotes hide neither, and no escape of a percent sign outlasts a launcher's own "call".
		if strings.ContainsAny(word, "%\r\n") {
			return fmt.Errorf("%s is a batch file, and Windows cannot pass it a percent sign or a line break as text; "+
				"remove that from word %d of the command, or name the program that the file starts", cmd.Path, i+1)
		}
		// A launcher may compare a plain word with %1, which keeps any quotes.
		if !plainWord.MatchString(word) {
			words[i] = quoteForBatch(word)
		}
	}
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return err
	}
	cmd.Path = filepath.Join(system, "cmd.exe")
	// The switches keep the registry from adding a start-up command, or giving "!" a meaning.
	attributes(cmd).CmdLine = `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`
	return nil
}

// quoteForBatch doubles a quote, where a backslash would do for other programs, so that cmd.exe stays within quotes.
func quoteForBatch(text string) string {
	text = slashesBeforeQuote.ReplaceAllString(text, "$1$1$2")
	return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
}
