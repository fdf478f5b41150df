package command

import "testing"

func TestWordsAreQuotedForTheShellsOfWindows(t *testing.T) {
	for _, c := range []struct{ text, cmd, powerShell string }{
		{text: `runs\upf-20270102-150405`, cmd: `runs\upf-20270102-150405`},
		{text: `C:\My runs\it's (1)`, cmd: `"C:\My runs\it's (1)"`},
		{text: `a,b&c`, cmd: `"a,b&c"`},
		{text: `@run`, cmd: `"@run"`},
		{text: ``, cmd: `""`},
		{text: `my runs\`, cmd: `"my runs\\"`},
		{text: `\\host\c$\5% run`, cmd: `"\\host\c$\5% run"`},
		{text: `it's $HOME`, cmd: `"it's $HOME"`, powerShell: `'it''s $HOME'`},
		{text: `%PATH%`, cmd: `""%"PATH"%""`, powerShell: `"%PATH%"`},
		{text: `python "a & b.py"`, cmd: `"python "\^""a & b.py"\^"""`, powerShell: `'python "a & b.py"'`},
	} {
		if c.powerShell == "" {
			c.powerShell = c.cmd
		}
		if got := windowsQuote(c.text, true); got != c.cmd {
			t.Errorf("for cmd, %s became %s, want %s", c.text, got, c.cmd)
		}
		if got := windowsQuote(c.text, false); got != c.powerShell {
			t.Errorf("for PowerShell, %s became %s, want %s", c.text, got, c.powerShell)
		}
	}
}
