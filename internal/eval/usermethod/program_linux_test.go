package usermethod

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestPrograms(t *testing.T) {
	const patient, brief = time.Minute, 200 * time.Millisecond
	for _, c := range []struct {
		command string
		timeout time.Duration
		want    string
	}{
		{`cat`, patient, "[1 2 3] <nil>"},
		{`while read q; do cat "$TROUPE_SETUP"; done`, patient, "[42 42 42] <nil>"},
		{`while read q; do printf '\357\273\277\r\n%s\r\n\n' "$q"; done; exit 1`, patient, "[1 2 3] <nil>"},
		{`cat; exec sleep 600`, patient, "[1 2 3] <nil>"},
		{`read q; echo "$q"; echo sorry >&2; exit 3`, patient, "at question 2, the controller ended with exit status 3, having last said `sorry`"},
		{`kill -KILL $$`, patient, "ended with signal: killed"},
		{`no-such-program 2>/dev/null`, patient, "ended with exit status 127"},
		{`exec sleep 600 >&-`, brief, "question 1"},
		{`sleep 600`, brief, "at question 1, the controller did not answer in 200ms"},
		{`kill -STOP $$`, brief, "did not answer"},
		{`sed s/x/y/`, brief, "flush it"},
		{`sort`, brief, "must not wait for the end of its input"},
		{`read q; printf %s "$q"; sleep 600`, brief, "end each answer with a newline"},
		{`yes ""`, brief, "did not answer"},
		{`read q; echo loading; cat`, patient, "the controller's answer 1, `loading`: the JSON is malformed"},
		{`read q; printf '\033[2J\n'; cat`, patient, `answer 1, "\x1b[2J": `},
		{`read q; echo '{"n": 13}'; cat`, patient, "answer 1, `{\"n\": 13}`: that is unlucky"},
		{`yes '{"n": 1}'`, patient, "more lines than the"},
		{`cat; echo '{"n": 4}'`, patient, "more lines than the 3 that it was asked for"},
		{`cat /dev/zero`, patient, "past the limit of 64 MiB"},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			command, gone := watched(t, c.command)
			if got := fmt.Sprint(askThree(t.Context(), &Method{Name: command, timeout: c.timeout})); !strings.Contains(got, c.want) {
				t.Errorf("got %s, want %s", got, c.want)
			}
			gone()
		})
	}
}

// watched makes a command start a child first. The function that it returns
// requires that both have ended, and that the setup has been removed.
func watched(t *testing.T, command string) (_ string, gone func()) {
	record := filepath.Join(t.TempDir(), "record")
	return fmt.Sprintf(`sleep 600 & echo $$ $! "$TROUPE_SETUP" > '%s'; %s`, record, command), func() {
		text, _ := os.ReadFile(record)
		left := strings.Fields(string(text))
		if len(left) == 0 { // on a busy machine its time was up before it began
			return
		}
		if _, err := os.Stat(left[2]); err == nil {
			t.Errorf("%s is still there", left[2])
		}
		for _, pid := range left[:2] {
			for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
				if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err != nil || strings.Contains(string(stat), ") Z ") {
					break
				} else if time.Now().After(deadline) {
					t.Fatalf("a process is left: %s", stat)
				}
			}
		}
	}
}

func TestAnInterruptionFreesAWriteThatIsNotRead(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	interrupted := errors.New("interrupted")
	command, gone := watched(t, `read q; echo "$q"; sleep 600`)
	err := (&Method{Name: command, timeout: time.Hour}).Play(ctx, nil, func(_ context.Context, s *Session) error {
		if err := s.Ask(number{}, new(number)); err != nil {
			return err
		}
		time.AfterFunc(50*time.Millisecond, func() { cancel(interrupted) })
		return s.Ask(strings.Repeat("x", 1<<20), new(number))
	})
	gone()
	if !errors.Is(err, interrupted) {
		t.Errorf("ended with %v", err)
	}
}
