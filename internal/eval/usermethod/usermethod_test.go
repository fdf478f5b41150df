package usermethod

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

type number struct {
	N int `json:"n" range:"0,99"`
}

// askThree returns the answers to the questions 1, 2 and 3. It rejects 13.
func askThree(ctx context.Context, m *Method) (answers []int, err error) {
	err = m.Play(ctx, number{42}, func(_ context.Context, s *Session) error {
		for i := range 3 {
			var answer number
			if err := s.Ask(number{i + 1}, &answer); err != nil {
				return err
			}
			answers = append(answers, answer.N)
			if answer.N == 13 {
				return errors.New("that is unlucky")
			}
		}
		return nil
	})
	return answers, err
}

func TestFiles(t *testing.T) {
	const two = "{\"n\": 1}\n{\"n\": 2}\n"
	for text, want := range map[string]string{
		two + `{"n": 3}`: "[1 2 3] <nil>",
		"\r\n{\r\n\"n\": 1.0, \"by\": \"me\"}\r\n\r\n{\"n\": 2}{\"n\": 3}\r\n": "[1 2 3] <nil>",
		"[\n{\"n\": 1},\n{\"n\": 2},\n{\"n\": 3}\n]\n":                         "[1 2 3] <nil>",
		"[\n{\"n\": 1},\n{\"n\": 2},\n{\"n\": 3}":                              "f: the list is cut off",
		two:                      "f ends after 2 answers",
		two + two:                "f line 4: the file goes on after the 3 answers",
		two + "\n" + `{"n": 13}`: "f line 4: that is unlucky",
		two + `{"n": 100}`:       `f line 3: "n" must be a whole number from 0 to 99, not 100`,
		two + `{"n": 1, "n": 2}`: `f line 3: "n" is given twice`,
		two + `{"n"`:             "f line 3: this is not valid JSON",
		"slot,n\n1,2\n":          "f line 1: this is not valid JSON",
		two + `{"n": 3},`:        "[1 2 3] <nil>",
	} {
		if got := fmt.Sprint(askThree(t.Context(), &Method{Name: "f", Text: []byte(text)})); !strings.Contains(got, want) {
			t.Errorf("%q gave %s, want %s", text, got, want)
		}
	}

	sum := 0
	err := Each(&Method{Name: "f", Text: []byte(two + two + "{}")}, func(a *number) error { sum += a.N; return nil })
	if sum != 6 || fmt.Sprint(err) != `f line 5: "n" is missing` {
		t.Errorf("Each summed %d, and ended with %v", sum, err)
	}
}
