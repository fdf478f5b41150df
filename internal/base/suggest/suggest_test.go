package suggest

import "testing"

func TestClosest(t *testing.T) {
	known := []string{"workers", "learning-rate", "seed", "lr", "CPU usage [%]"}
	for word, want := range map[string]string{
		"wrokers":       "workers",
		"Learning_Rate": "learning-rate",
		"lerningrate":   "learning-rate",
		"sede":          "seed",
		"cpu":           "CPU usage [%]",
		"x":             "",
		"bandwidth":     "",
		"":              "",
	} {
		if got, ok := Closest(word, known); got != want || ok != (want != "") {
			t.Errorf("Closest(%q) = %q, %v; want %q", word, got, ok, want)
		}
	}
}
