package vecenv

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func described(text string) (d Description, err error) {
	if err = json.Unmarshal([]byte(`{"observations": 1, "actions": 12, `+text+`}`), &d); err == nil {
		err = d.Check()
	}
	return d, err
}

func TestEachActionComesBackFromItsForm(t *testing.T) {
	d, err := described(`"form": {"z": 0, "a": [[2], 1]}, "sizes": [3, 2, 2], "starts": [-1, 0, 5]`)
	if err != nil {
		t.Fatal(err)
	}
	for action := range d.Actions {
		text, _ := json.Marshal(d.Form.Fill(func(j int) any { return d.Spell(action)[j] }))
		var decoded any
		values := make([]float64, d.Values())
		read := json.Unmarshal(text, &decoded) == nil && d.Form.Read(decoded, values)
		if got, err := d.Number(values); !read || got != action || err != nil {
			t.Errorf("%d is written %s, and read as %d (%v)", action, text, got, err)
		}
	}
}

func TestAWrongFormIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`"form": 0`:                                           "goes with sizes",
		`"sizes": [12], "starts": [0]`:                        "goes with sizes",
		`"form": 0, "sizes": [5], "starts": [0]`:              "product",
		`"form": [0, 1], "sizes": [-3, -4], "starts": [0, 0]`: "cannot have -3 choices",
		`"form": [0, 0], "sizes": [3, 4], "starts": [0, 0]`:   "each position",
		`"form": [0, 2], "sizes": [3, 4], "starts": [0, 0]`:   "each position",
		`"form": [], "continuous": true`:                      "each position",
		`"layout": "\u001b[2J"`:                               "one line",
	} {
		if _, err := described(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v, want %q", text, err, want)
		}
	}
}
