package routing

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
)

// direct answers each flow with a path of one hop, whether or not there is such a link.
const direct = `import json, sys
for line in sys.stdin:
    print(json.dumps({"paths": [[f["source"], f["target"]] for f in json.loads(line)["flows"]]}), flush=True)
`

func TestAControllerIsJudgedLikeTheRest(t *testing.T) {
	commandtest.Need(t, "python3")
	sh := withStored(t)
	sh.Write("direct.py", direct)
	sh.Script("mine", "exec python3 direct.py")
	var got struct{ Results, Details []map[string]any }
	if err := json.Unmarshal([]byte(sh.Start("policy eval run --json --max-delay 1s --trials 1 --radios 8 --controller ./mine").Output()), &got); err != nil {
		t.Fatal(err)
	}
	var strong float64
	for _, l := range decodeLines[struct{ Edges []map[string]any }](t, strings.ReplaceAll(sh.Read("run/scenario/network.json"), "\n", ""))[0].Edges {
		if l["snr_db"].(float64) >= 23 {
			strong += 2
		}
	}
	if own := got.Results[4]; own["routed"] != strong || own["over_limit"] != 12*11-strong {
		t.Errorf("with %v strong links: %v", strong, own)
	}
	if own := got.Details[4]; len(got.Details) != 15 || own["trial"] != "network: yours" || own["unrouted"].(float64) < 0.1 || own["loss"].(float64) > 0.99 {
		t.Errorf("got %v", got.Details)
	}
}
