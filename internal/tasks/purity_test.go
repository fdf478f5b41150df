//go:build unix

package tasks_test

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/troupe/troupe/broker"
	"github.com/troupe/troupe/internal/cli/command/commandtest"
	"github.com/troupe/troupe/internal/numeric/random"
	"github.com/troupe/troupe/internal/tasks"
	"github.com/troupe/troupe/protocol"
)

const (
	smallPPO       = " --envs 16 --shards 4 --horizon 12 --hidden 8 --minibatch 64"
	briefPPO       = " --envs 64 --shards 4 --horizon 2 --hidden 8" // so that much of a state is as it was loaded
	smallForecast  = " --hidden 4 --local-windows 32 --batch 16"
	smallMigration = "migration --nodes 6 --slots 100 --no-ablation --forecast-hidden 4 --forecast-local-windows 32 --forecast-rounds "
	smallRouting   = "routing --nodes 24 --simulations 200 --packets 10000 --mixes 200 --shards 4"
)

type workerCase struct {
	kind    string // of the job whose tickets are tried
	command string
}

// workerCases has a short run for each setting that takes a worker down other paths. Each job must be
// under a megabyte: a larger one is fetched in parts, and to overhear that breaks off the actor's transfer.
var workerCases = []workerCase{
	{"upf", "upf" + smallPPO},
	{"upf", "upf" + briefPPO},
	{"upf", "upf --session-law constant" + briefPPO},
	{"upf", "upf --session-law lognormal" + briefPPO},
	{"upf", "upf --session-law lognormal --session 20s --slots 200" + smallPPO},
	{"upf", "upf --session-law constant --session 20s --slots 200 --balancer random --report-delay 3s" + smallPPO},
	{"upf", "upf --balancer random --max-pods 300" + briefPPO},
	{"upf", "upf --session-law constant --trace sparse.csv --trace-kind rate" + briefPPO},
	{"upf", "upf --scrape 15s --metric-delay 5s --drain-timeout 2s --boot 2500ms --hourly-blocking 0.02" + briefPPO},
	{"upf", "upf --dppo" + briefPPO},
	{"upf correction", "upf --agent correction --no-baselines --slots 2000 --session 60s --decide-every 5m --boot 5m"},
	{"upf correction", "upf --trace sparse.csv --trace-kind rate --balancer random --drain-timeout 2s --decide-every 1m --no-baselines"},
	{"upf as in the paper", "upf --preset paper --boot 1s" + briefPPO},
	{"upf with dqn", "upf --preset dqn" + briefPPO},
	{"cartpole", "cartpole" + smallPPO},
	{"cartpole", "cartpole --dppo --relu" + smallPPO},
	{"forecast", "forecast --slices 6 --sample 4 --days 2" + smallForecast},
	{"forecast", "forecast --horizon 30 --slices 6 --sample 4 --days 2" + smallForecast},
	{"forecast", "forecast --preset paper --slices 4 --days 2" + smallForecast},
	{"forecast", "forecast --sample 4 --data 0.csv 1.csv 2.csv 3.csv 4.csv 5.csv" + smallForecast},
	{"forecast with privacy", "forecast --epsilon 8 --slices 12 --sample 8 --days 2" + smallForecast},
	{atSites, "forecast --clients 1 --no-secure-aggregation" + smallForecast},
	{"forecast", smallMigration + "20"},
	{"migration-lesson", smallMigration + "1 --trials 256 --move-mb 16 --wake-time 5m --node-mtbf 24h --link-mtbf 24h"},
	{"migration", smallMigration + "1" + smallPPO},
	{"migration", smallMigration + "1 --no-dppo" + briefPPO},
	{"migration-paper", smallMigration + "1 --preset paper" + smallPPO},
	{"placement", "placement --rounds 16 --models 2 --shards 2 --batch 6 --tries 3 --hidden 8"},
	{"placement", "placement --preset paper --models 2 --shards 2 --batch 6 --hidden 8"},
	{"embedding", "embedding --nodes 12 --requests graphs.jsonl --objective energy"},
	{"placement-worth", "placement --nodes 8 --models 1 --shards 1 --batch 2 --hidden 4"},
	{"routing-survey", smallRouting},
	{"routing-mixes", smallRouting},
	{"routing", smallRouting},
	{"outside", "outside --simulator ./replays" + smallPPO},
	{"outside", "outside --simulator ./snapshots" + smallPPO},
	{library, smallPPO},
	{library, "--dppo" + briefPPO},
}

// The kinds that no task lists among its Workers.
const (
	library = "queues" // a user's own task
	atSites = "forecast at sites"
)

// everyCase adds a task's default run for each kind of worker that has no case, so that none escapes.
func everyCase() []workerCase {
	cases := slices.Clone(workerCases)
	for _, task := range tasks.All {
		for kind := range task.Workers {
			if !slices.ContainsFunc(cases, func(c workerCase) bool { return c.kind == kind }) {
				cases = append(cases, workerCase{kind: kind, command: task.Name})
			}
		}
	}
	return cases
}

// TestWorkersWithDifferentPastsReturnTheSameBytes overhears a real run's tickets, and then
// gives them to a real actor: each to a new worker, and all to one in several orders.
func TestWorkersWithDifferentPastsReturnTheSameBytes(t *testing.T) {
	for _, c := range everyCase() {
		t.Run(c.kind+": "+c.command, func(t *testing.T) {
			sh := purityShell(t)
			_, port := sh.Server("")
			nats := " --nats nats://127.0.0.1:" + port
			if c.kind == library {
				sh.Env = []string{asLibrary + "=1"}
			}

			ear := listen(t, port, protocol.OrderSubject(protocol.AnyLearner, protocol.AnyActor), protocol.BroadcastSubject(protocol.AnyLearner))
			learner := sh.Start("learner " + c.command + " --workers 1 --out run" + nats)
			actorFlags := regexp.MustCompile(` --simulator \S+`).FindString(c.command)
			if c.kind == atSites {
				sh.Start("actor --run run --data 1.csv --out first --no-secure-aggregation" + nats)
				actorFlags = " --data 1.csv --out second --no-secure-aggregation"
			}
			job := overhear(t, ear, c.kind, learner)
			learner.Kill()

			reports := listen(t, port, protocol.ReportSubject(protocol.Lobby, protocol.AnyActor), protocol.ReportSubject(examinerName, protocol.AnyActor))
			sh.Start("actor --run " + examinerName + nats + actorFlags)
			comparePasts(t, newExaminer(t, reports, job))
		})
	}
}

func purityShell(t *testing.T) *commandtest.Shell {
	sh := commandtest.New(t)
	writeProgram(sh, "replays", 1, 2)
	writeProgram(sh, "snapshots", 1, 2)
	for file := range 6 {
		sh.Write(fmt.Sprint(file, ".csv"), seriesText(100+50*file, 1+file, uint64(file)))
	}
	sh.Write("sparse.csv", "time,rate\n"+rowsText(200, 300, func(int) string { return "0.5" }))
	sh.Write("graphs.jsonl", joined(100, "\n", func(i int) string {
		const request = `{"id": "r%d", "arrival_s": %d, "lifetime_s": 300, "vnfs": [{"cpu": %d}, {"cpu": 15}], "links": [{"from": 0, "to": 1, "mbps": %d}]}`
		return fmt.Sprintf(request, i, 10*i, 5+i%20, 10+i%30)
	}))
	return sh
}

func comparePasts(t *testing.T, e *examiner) {
	var want []*protocol.Result
	for _, ticket := range e.tickets {
		e.newWorker()
		answer := e.ask(ticket)
		if answer.Result == nil {
			t.Fatalf("round %d, shard %d: %s", ticket.Round, ticket.Shard, answer.Failure)
		}
		want = append(want, answer.Result)
	}
	compare := func(past string, i int) {
		ticket := e.tickets[i]
		got := e.ask(ticket)
		switch {
		case got.Result == nil:
			t.Fatalf("%s, round %d of shard %d fails: %s", past, ticket.Round, ticket.Shard, got.Failure)
		case !bytes.Equal(got.Result.Data, want[i].Data):
			t.Fatalf("%s, round %d of shard %d has other data", past, ticket.Round, ticket.Shard)
		case !bytes.Equal(got.Result.Snapshot, want[i].Snapshot):
			t.Fatalf("%s, round %d of shard %d has another snapshot", past, ticket.Round, ticket.Shard)
		}
	}

	for i := range e.tickets {
		compare("in the run's order", i)
	}
	for i := range slices.Backward(e.tickets) {
		compare("backwards", i)
		compare("when it is repeated", i)
	}
	rng := random.New(1, "pasts")
	for i := range e.tickets {
		compare("after a random ticket", rng.IntN(len(e.tickets)))
		e.ask(spoilt(e.tickets[rng.IntN(len(e.tickets))], &rng))
		compare("after a spoilt ticket", i)
	}
}

// spoilt returns a ticket that most workers give up part of the way through.
func spoilt(ticket protocol.Ticket, rng *random.Source) protocol.Ticket {
	if len(ticket.Snapshot) == 0 {
		ticket.Shard = -1
		return ticket
	}
	// Either the last field's name is not known, so that it is not loaded, or the snapshot ends early.
	ticket.Snapshot = slices.Clone(ticket.Snapshot)
	names := regexp.MustCompile(`[A-Z][a-z]{3}`).FindAllIndex(ticket.Snapshot, -1)
	if len(names) > 0 && rng.IntN(2) == 0 {
		ticket.Snapshot[names[len(names)-1][0]] = 'x'
	} else {
		ticket.Snapshot = ticket.Snapshot[:len(ticket.Snapshot)-1]
	}
	return ticket
}

// patience is how long a test waits for a message that must come.
const patience = 2 * time.Minute

type connection struct {
	*broker.Conn
	*broker.Inbox
}

func listen(t *testing.T, port string, subjects ...string) connection {
	conn, err := broker.Connect(broker.Access{URL: "nats://127.0.0.1:" + port}, hclog.NewNullLogger())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	inbox := conn.NewInbox(1 << 14)
	for _, subject := range subjects {
		if _, err := inbox.Listen(subject); err != nil {
			t.Fatal(err)
		}
	}
	return connection{Conn: conn, Inbox: inbox}
}

// A recording is the start of a job.
type recording struct {
	job     *protocol.Job
	params  map[int]*protocol.Params // by version
	inputs  map[int]*protocol.Input  // by number
	tickets []protocol.Ticket
}

func overhear(t *testing.T, ear connection, kind string, learner *commandtest.Process) recording {
	const wanted = 16 // four rounds, of four shards
	r := recording{params: map[int]*protocol.Params{}, inputs: map[int]*protocol.Input{}}
	tickets := map[[2]int]protocol.Ticket{}
	for deadline := time.Now().Add(patience); len(tickets) < wanted; {
		message, err := ear.Receive(t.Context(), protocol.Heartbeat)
		if err != nil || time.Now().After(deadline) || failed(learner) {
			t.Fatalf("too few tickets of the kind %q: %v\n%s", kind, err, learner.Log())
		}
		if message == nil {
			continue
		}
		order, err := protocol.Decode[protocol.Order](message.Data)
		if err != nil {
			t.Fatal(err)
		}
		if order.Job != nil && order.Job.Kind == kind {
			r.job = order.Job
		}
		if r.job == nil || order.JobID != r.job.ID {
			continue
		}
		if order.Params != nil {
			r.params[order.Params.Version] = order.Params
		}
		if order.Input != nil {
			r.inputs[order.Input.Number] = order.Input
		}
		for _, ticket := range order.Tickets {
			tickets[[2]int{ticket.Round, ticket.Shard}] = ticket
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(tickets), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) }) {
		r.tickets = append(r.tickets, tickets[key])
	}
	return r
}

const examinerName = "examiner"

// An examiner stands in for a learner, and gives one actor whichever tickets it likes.
type examiner struct {
	recording
	t      *testing.T
	conn   connection
	actor  string
	serial uint64
}

func newExaminer(t *testing.T, conn connection, r recording) *examiner {
	e := &examiner{recording: r, t: t, conn: conn}
	e.await(func(*protocol.Report) bool { return true })
	return e
}

// newWorker has the actor build one, by giving the job another ID.
func (e *examiner) newWorker() {
	e.job.ID += "+"
	e.send(protocol.Order{Job: e.job})
	e.await(func(r *protocol.Report) bool { return r.Job == e.job.ID && r.Probe != nil })
}

func (e *examiner) ask(ticket protocol.Ticket) protocol.Answer {
	e.serial++
	ticket.Serial = e.serial
	e.send(protocol.Order{Params: e.params[ticket.Version], Input: e.inputs[ticket.Input], Tickets: []protocol.Ticket{ticket}})
	return e.await(func(r *protocol.Report) bool { return len(r.Answers) > 0 }).Answers[0]
}

func (e *examiner) send(order protocol.Order) {
	order.JobID = e.job.ID
	err := protocol.Encode(&order, func(encoded []byte) error {
		return e.conn.Send(protocol.OrderSubject(examinerName, e.actor), encoded)
	})
	if err != nil {
		e.t.Fatal(err)
	}
}

func (e *examiner) await(wanted func(*protocol.Report) bool) *protocol.Report {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		message, err := e.conn.Receive(e.t.Context(), patience)
		if err != nil || message == nil {
			break
		}
		report, err := protocol.Decode[protocol.Report](message.Data)
		if err == nil && report.Run == examinerName && wanted(report) {
			_, e.actor = protocol.Parties(message.Subject)
			return report
		}
	}
	e.t.Fatal("the actor does not answer")
	return nil
}
