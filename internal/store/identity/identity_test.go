package identity

import (
	"testing"

	"github.com/troupe/troupe/internal/store/config"
)

func of(t *testing.T, text string) *Identity {
	c, err := config.Parse("config.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return Of(c, map[string][]byte{"inputs/trace/.t.csv": []byte("1\n"), "inputs/trace/.DS_Store": nil})
}

// Stored checkpoints carry the sum.
func TestTheSumNeverChanges(t *testing.T) {
	const want = "28f06add8c2bff6baad26308866f831f44bb572ec67658dd4e91b830f492565c"
	for _, text := range []string{
		"format: 2\ntask: upf\nhidden: [8, 8]\ntrace: inputs/trace/.t.csv\n",
		"# mine\r\ntrace: 'inputs/trace/.t.csv'\r\nhidden:\r\n- 8\r\n- 8\r\ntask: upf\r\nformat: 2",
	} {
		if got := of(t, text).Sum(); got != want {
			t.Errorf("%q has the sum %s", text, got)
		}
	}
}

func TestAHiddenFileIsAnInputOnlyIfASettingNamesIt(t *testing.T) {
	id := of(t, "task: upf\ntrace: inputs/trace/.t.csv")
	if len(id.Inputs) != 1 || id.Inputs["inputs/trace/.t.csv"] == "" {
		t.Errorf("the inputs are %v", id.Inputs)
	}
}
