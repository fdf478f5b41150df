package chaos

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/protocol"
)

func (t *trial) run(line string) string {
	t.Helper()
	words := strings.Fields(line)
	out, err := exec.Command(words[0], words[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

// The learner and its actors are in two network namespaces, joined only to each other.
func TestPacketLossAndAPartition(test *testing.T) {
	commandtest.Need(test, "nft")
	near := fmt.Sprint("troupe-learner-", os.Getpid())
	far := fmt.Sprint("troupe-actors-", os.Getpid())
	for _, host := range []string{near, far} {
		if out, err := exec.Command("ip", "netns", "add", host).CombinedOutput(); err != nil {
			test.Skipf("this needs iproute2, and the right to make network namespaces: %v %s", err, out)
		}
		test.Cleanup(func() { _ = exec.Command("ip", "netns", "delete", host).Run() })
	}
	t := newTrial(test)
	t.run("ip -n " + near + " link add wire type veth peer name wire netns " + far)
	filter := func(rule string) {
		for _, host := range []string{near, far} {
			t.run("ip netns exec " + host + " nft flush ruleset ; add table ip chaos ; add chain ip chaos in { type filter hook input priority 0 ; } ; " +
				"add rule ip chaos in iifname wire " + rule + " counter drop")
		}
	}
	for i, host := range []string{near, far} {
		t.run(fmt.Sprintf("ip -n %s address add 192.0.2.%d/24 dev wire", host, i+1))
		t.run("ip -n " + host + " link set wire up")
		t.run("ip -n " + host + " link set lo up")
	}
	const lossy = "numgen random mod 100 < 5"
	filter(lossy)

	t.Write("token", "a secret of the user's own\n")
	const line = "actor --nats 192.0.2.1:4222 --token-file "
	t.Under = []string{"ip", "netns", "exec", near}
	learner := t.Start(train() + "--workers 0 --listen 0.0.0.0:4222 --token-file token")
	learner.Says("to add an actor")
	t.Under = []string{"ip", "netns", "exec", far}
	t.hire(line+"token", line+"token", line+"run/keys/actor.token", line+"run/keys/actor.token")

	filter("")
	learner.Says(`an actor has gone.* left=0`)
	time.Sleep(time.Duration(scaled(0, 40)) * protocol.Heartbeat) // in full, until the connections are given up
	filter(lossy)
	t.finish(learner)
	if rules := t.run("ip netns exec " + near + " nft list ruleset"); !regexp.MustCompile(`packets [1-9]`).MatchString(rules) {
		t.Errorf("no packet was lost:\n%s", rules)
	}
}
