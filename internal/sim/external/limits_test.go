package external

import (
	"strings"
	"testing"

	"github.com/troupe/troupe/envs"
)

func digits(allowed []bool) (text string) {
	for _, is := range allowed {
		if is {
			text += "1"
		} else {
			text += "0"
		}
	}
	return text
}

func TestTheAdapterFindsAMaskInAnyPlaceAndForm(t *testing.T) {
	for settings, want := range map[string]string{
		"form=discrete where=observation":                 "101",
		"form=discrete where=step":                        "101",
		"form=discrete where=step key=mask":               "101",
		"form=discrete where=flattened key=avail_actions": "101",
		"form=concatenated where=method":                  "000101",
		"form=concatenated where=flattened":               "000101",
		"form=concatenated where=observation":             "000101",
		"form=tuple where=info":                           "000101",
		"form=lists where=reset":                          "000101",
		"form=dict where=step":                            "000101",
		"form=joint where=method":                         "100010",
		"form=grid where=info":                            "100010",
		"form=rows where=info":                            "011000000",
		"form=square where=method":                        "1100",
		"form=bits where=info":                            "1010",
		"form=partial where=info":                         "0101",
	} {
		set, _, _, err := firstStep(t, joint+"limits:Limited-v0 "+settings, float32(strings.Index(want, "1")))
		if err != nil {
			t.Errorf("%s: %v", settings, err)
			continue
		}
		got := set.copies[5].allowed
		if digits(got) != want || digits(set.JointMask(set.WrittenMask(got))) != want || len(set.Notes) == 0 {
			t.Errorf("%s allows %s, want %s; it says %q", settings, digits(got), want, set.Notes)
		}
	}
}

func TestTheAdapterGivesEachPartItsMask(t *testing.T) {
	for settings, c := range map[string]struct {
		action []float32
		want   string
	}{
		"form=concatenated where=method": {action: []float32{1, 0}, want: "01101"},
		"form=dict where=step":           {action: []float32{1, 0}, want: "01101"},
		"form=bits where=info":           {action: []float32{1, 0}, want: "1110"},
		"form=partial where=info":        {action: []float32{1, 1}, want: "1101"},
		"form=mixed where=info":          {action: []float32{0, 0.5, 16}, want: "101"},
		"form=window where=step":         {action: []float32{0, 0.5, 17}, want: "11101"},
		"form=grid where=info":           {action: []float32{0}, want: "100010"}, // which only combinations can keep
	} {
		set, _, _, err := firstStep(t, "limits:Limited-v0 "+settings, c.action...)
		if err != nil {
			t.Errorf("%s: %v", settings, err)
		} else if got := digits(set.copies[5].allowed); got != c.want {
			t.Errorf("%s allows %s, want %s", settings, got, c.want)
		}
	}
}

func TestTheAdapterSaysWhenAMaskIsSomethingElse(t *testing.T) {
	for _, form := range []string{"subnet", "logits", "continuous"} {
		set, _, _, err := firstStep(t, "limits:Limited-v0 where=info key=mask form="+form, 0)
		if err != nil {
			t.Fatal(form, err)
		}
		if set.Masked || len(set.Notes) != 1 || !strings.HasPrefix(set.Notes[0], "info['mask'] is not kept as a mask") {
			t.Errorf("%s is %v, and it says %q", form, set.Description, set.Notes)
		}
	}
}

func TestTheAdapterKeepsCostsAndBudgetsThatComeApart(t *testing.T) {
	for costs, want := range map[string]envs.Step{"budget": {Budget: 3}, "last": {Cost: 2}, "cost": {}} {
		set, _, got, err := firstStep(t, "limits:Limited-v0 costs="+costs, 0)
		if err != nil {
			t.Fatal(costs, err)
		}
		if got != want || set.Constrained != (costs != "cost") || (len(set.Notes) == 0) != (costs == "last") {
			t.Errorf("%s: the first step is %+v, and it says %q", costs, got, set.Notes)
		}
	}
}

func TestTheAdapterRefusesLimitsThatItCannotKeep(t *testing.T) {
	for settings, want := range map[string]string{
		"form=short where=method":    "action_masks() has the shape (2,), and a mask of MultiDiscrete([2 3]) needs 5 truth values for the parts' choices in turn, or 6",
		"form=logits where=step":     "neither true nor false",
		"form=fixed where=info":      "write 2 for a bit that is free",
		"form=continuous where=info": "continuous actions cannot keep one",
		"costs=episode":              "comes from reset alone",
	} {
		if _, _, _, err := firstStep(t, "limits:Limited-v0 "+settings, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", settings, err, want)
		}
	}
}

func TestTheAdapterReplaysAnEpisodeThatWasBegunWithoutItsMask(t *testing.T) {
	unmasked, _, _, err := firstStep(t, joint+"limits:Limited-v0 form=concatenated", 0)
	if err != nil {
		t.Fatal(err)
	}
	states, err := unmasked.Save([]int{5})
	if err != nil {
		t.Fatal(err)
	}
	masked, _, _, err := firstStep(t, joint+"limits:Limited-v0 form=concatenated where=method", 3)
	if err != nil {
		t.Fatal(err)
	}
	if err := masked.Load([]int{7}, states); err != nil || digits(masked.copies[7].allowed) != "000101" {
		t.Error(err)
	}
}
