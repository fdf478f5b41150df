// Package protocol is what a learner and its actors say to each other, and on
// which NATS subjects. It does no I/O and knows nothing of any task.
//
// An actor sends Reports and a learner sends Orders. Any of them may be lost,
// late or repeated: each Report states all that the learner needs to know of
// the actor, and is sent again every Heartbeat.
//
//	actor                          learner
//	  Report (to the Lobby)   →
//	                          ←    Order{Job}
//	  Report{Probe}           →
//	                          ←    Order{Params}, to all or to those at work
//	                          ←    Order{Input}, for each that it needs and lacks
//	                          ←    Order{Tickets}
//	  Report{Answers}         →    which also asks for more
package protocol

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/troupe/troupe/internal/encoding/codec"
)

// Version changes whenever a message changes its form or meaning.
const Version = 2

const (
	// Heartbeat is how often each side speaks when it has nothing new to say.
	Heartbeat = 500 * time.Millisecond
	// Silence is how long a side waits before it takes the other for gone.
	Silence = 6 * Heartbeat
)

// A Job is all that an actor needs before it can take tickets.
type Job struct {
	ID   string // new whenever a learner starts or resumes a job
	Kind string // names the worker that an actor builds from Spec
	Spec []byte // settings, and the data that any ticket may need
}

// Calls is the Kind of a job with no Spec and no Params. Each of its tickets is a call of a
// function: the Input has the function's name and shared data, and the Request its argument.
const Calls = "calls"

// CallsProbe returns the Probe of a job of Calls, whose known ticket has an empty Result.
func CallsProbe() []byte { return new(Result).Hash() }

// Params is one version of the parameters. Version v has learnt from v rounds.
type Params struct {
	Version int
	Data    []byte
}

// An Input is data of a job that only some of its tickets need, such as one client's rows.
type Input struct {
	Number int // from 1
	Data   []byte
}

// NoInput is the Input of a Ticket that needs none.
const NoInput = 0

// A Ticket is one shard's work in one round. Its Result depends only on the
// Job, the Params, the Input and the ticket's own fields, Serial apart.
type Ticket struct {
	Serial       uint64 // of this copy of the ticket, from 1
	Round, Shard int
	Version      int    // of the Params
	Snapshot     []byte // empty in the shard's first round
	Input        int    // the Number of the one that it needs

	// Request is the argument of a call, or else empty unless a federation's round has several steps, and this is not the first.
	// The Result of such a step depends on the site's secrets, and on the steps before.
	Request []byte `msgpack:",omitempty"`

	InputData []byte `msgpack:"-"` // which the actor fills in for its worker
}

// A Result answers a Ticket.
type Result struct {
	Data     []byte // what the learner learns from
	Snapshot []byte // for the shard's next ticket

	// Warm means that the actor keeps what makes that ticket cheaper for it than for any other.
	Warm bool `msgpack:",omitempty"`
	// TooLarge stands for the Data of a call that no message can hold. The learner then does the call itself.
	TooLarge bool `msgpack:",omitempty"`
}

// Hash returns what a Report has as its Probe, if the result is the known ticket's.
func (r *Result) Hash() []byte {
	hash := sha256.Sum256(codec.Marshal(r))
	return hash[:]
}

// A Report is an actor's state.
type Report struct {
	Run   string // the name or ID of the learner that it wants; empty for any
	Job   string // the ID of the job that it holds
	Probe []byte // the hash of its result for the job's known ticket, once it has that

	Serial       uint64 // of the last ticket that it received
	Busy         bool   // it is working on the order with that ticket
	Transferring bool   // a large order is arriving, with any tickets behind it, or a large report has yet to be fetched
	LacksParams  bool   // it dropped a ticket of that order, having missed its parameters
	Inputs       []int  // the numbers of those that it holds
	Leaving      bool   // it was told to stop, and this is its last report
	Answers      []Answer

	// Took is how long the actor worked on the Answers.
	Took time.Duration `msgpack:",omitempty"`
}

// An Answer is what became of a Ticket.
type Answer struct {
	Serial  uint64
	Version int // of the Params that were used
	Result  *Result
	Failure string // why there is no Result
}

// An Order is a learner's word to one actor or to all. One with nothing else in
// it is a heartbeat.
type Order struct {
	JobID    string
	Job      *Job
	Params   *Params
	Input    *Input
	Tickets  []Ticket // several if they are so quick that a message each would cost more
	Refusal  string   // why the actor may not take part
	Finished bool     // the run needs no more actors
}

// Encode gives send a message's bytes, which it must not keep: the Version, as one
// byte, and then msgpack. It returns what send does.
func Encode[M Report | Order](message *M, send func(encoded []byte) error) (err error) {
	codec.Lend(func(encoded []byte) { err = send(encoded) }, Version, message)
	return err
}

// A VersionError is the Version of a message that this build cannot read.
type VersionError int

func (v VersionError) Error() string {
	return fmt.Sprintf("the other side speaks protocol version %d and this one version %d: run the same release on both", int(v), Version)
}

// Decode reads a message. It returns a VersionError for one of another Version.
func Decode[M Report | Order](data []byte) (*M, error) {
	if len(data) > 0 && data[0] != Version && data[0] < 0x80 {
		return nil, VersionError(data[0])
	}
	message := new(M)
	return message, codec.Unmarshal(data, new(int), message)
}
