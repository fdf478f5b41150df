package command

import (
	"os"
	"regexp"
	"runtime"
	"strings"
)

// shellQuote makes text one word of a command that a person may paste into this system's shell.
func shellQuote(text string) string {
	if runtime.GOOS == "windows" {
		return windowsQuote(text, os.Getenv("PROMPT") != "") // which cmd sets, and PowerShell does not
	}
	return unixQuote(text)
}

var plainOnUnix = regexp.MustCompile(`^[\w./:,=@+][\w./:,=@+-]*$`)

func unixQuote(text string) string {
	if plainOnUnix.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

var (
	plainOnWindows = regexp.MustCompile(`^[\w./\\:][\w./\\:=+-]*$`)
	// PowerShell acts on these between double quotes. It takes curly quotes for straight ones.
	liveInPowerShell = regexp.MustCompile("[`\"“”„]|\\$[^\\\\/ ]")
	singleQuote      = regexp.MustCompile(`['‘’‚‛]`)
	// A program takes backslashes for escapes only before a double quote.
	beforeQuote = regexp.MustCompile(`(\\*)("|%|$)`)
)

// windowsQuote uses double quotes, which cmd and PowerShell both take. Only text that
// one of them would still change is written for the shell in use.
func windowsQuote(text string, inCmd bool) string {
	switch {
	case plainOnWindows.MatchString(text):
		return text
	case !inCmd && liveInPowerShell.MatchString(text):
		return "'" + singleQuote.ReplaceAllString(text, "$0$0") + "'"
	}
	hasVariable := inCmd && strings.Count(text, "%") > 1
	return `"` + beforeQuote.ReplaceAllStringFunc(text, func(match string) string {
		mark := strings.TrimLeft(match, `\`)
		doubled := strings.Repeat(strings.TrimSuffix(match, mark), 2)
		switch {
		case mark == "":
			return doubled
		case mark == `"`: // it leaves the quotes for an escaped one, so that cmd's count of them stays even
			return doubled + `"\^""`
		case hasVariable: // the quotes become part of the name between two of them, so it is no variable's
			return doubled + `"%"`
		}
		return match
	}) + `"`
}

// quotedExample is an argument of an example in the help, which is written for Unix.
var quotedExample = regexp.MustCompile(` '[^'\n]*'`)

// requoted returns examples with their arguments quoted for this system's shell.
func requoted(examples string) string {
	if runtime.GOOS != "windows" {
		return examples
	}
	return quotedExample.ReplaceAllStringFunc(examples, func(argument string) string {
		return " " + shellQuote(strings.Trim(argument, " '"))
	})
}
