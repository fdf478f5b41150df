package format1

// Never change a field in this file: see the package's comment.

import (
	"time"

	"github.com/troupe/troupe/internal/encoding/codec"
)

type ppoSpec[S any] struct {
	Simulator S
	Settings  ppoSettings
	Seed      uint64 `flag:"seed"`
}

type ppoSettings struct {
	Steps         int     `flag:"steps"`
	Envs          int     `flag:"envs"`
	Horizon       int     `flag:"horizon"`
	Shards        int     `flag:"shards"`
	Lag           int     `flag:"lag"`
	Hidden        []int   `flag:"hidden"`
	Epochs        int     `flag:"epochs"`
	Minibatch     int     `flag:"minibatch"`
	LearningRate  float64 `flag:"learning-rate"`
	Entropy       float64 `flag:"entropy"`
	Anneal        bool    `flag:"anneal"`
	Discount      float64 `flag:"discount"`
	GAELambda     float64 `flag:"gae-lambda"`
	Clip          float64 `flag:"clip"`
	MaxGradNorm   float64 `flag:"max-grad-norm"`
	ReLU          bool    `flag:"relu"`
	AverageReward float64 `flag:"average-reward"`
	DPPO          bool    `flag:"dppo"`
	GlobalStep    float64 `flag:"global-step"`
	Async         bool    `flag:"async"`
	Staleness     int     `flag:"staleness"`
}

type dqnSpec struct {
	Simulator upfPaperSimulator
	Settings  dqnSettings
	Seed      uint64 `flag:"seed"`
}

type dqnSettings struct {
	Replay      int     `flag:"replay"`
	TargetEvery int     `flag:"target-every"`
	Epsilon     float64 `flag:"epsilon"`
	Shared      ppoSettings
}

type upfSimulator struct {
	Settings upfSettings
	Traffic  upfTraffic
}

type upfPaperSimulator struct {
	Settings upfSettings
	Traffic  upfTraffic
	Kappa    float64 `flag:"kappa"`
}

type upfSettings struct {
	Boot           time.Duration `flag:"boot"`
	MaxBlocking    float64       `flag:"max-blocking"`
	Slots          int           `flag:"slots"`
	MinPods        int           `flag:"min-pods"`
	MaxPods        int           `flag:"max-pods"`
	Session        time.Duration `flag:"session"`
	SessionLaw     string        `flag:"session-law"`
	DecideEvery    time.Duration `flag:"decide-every"`
	BootCost       float64       `flag:"boot-cost"`
	Scrape         time.Duration `flag:"scrape"`
	MetricDelay    time.Duration `flag:"metric-delay"`
	DrainTimeout   time.Duration `flag:"drain-timeout"`
	HourlyBlocking float64       `flag:"hourly-blocking"`
}

type upfTraffic struct {
	RowSeconds float64
	Rates      codec.Vector[float32]
}

type outsideSpec struct {
	Simulator   Description
	Settings    ppoSettings
	Seed        uint64 `flag:"seed"`
	FreeRunning bool   `flag:"free-running"`
}

// A Description is what a simulator that is a program says of itself.
type Description struct {
	Name         string
	Observations int
	Actions      int
	Masked       bool
	Continuous   bool
	Hints        int
	Described    bool
	Low          []float32
	High         []float32
}

type forecastSpec struct {
	Simulation simulation
}

type simulation struct {
	Settings gruSettings
	Seed     uint64
	Roster   roster
}

type federationSpec struct {
	Run      string
	Method   string
	Settings gruSettings
	Seed     uint64 `flag:"seed"`
	Sites    int    `flag:"clients"`
	Retrain  bool   `flag:"retrain"`
}

type gruSettings struct {
	Framing      string  `flag:"framing"`
	Window       int     `flag:"window"`
	Hidden       int     `flag:"hidden"`
	Horizon      int     `flag:"horizon"`
	OneWay       bool    `flag:"one-way"`
	Columns      int     `flag:"column-count"`
	Rounds       int     `flag:"rounds"`
	Sample       int     `flag:"sample"`
	LocalWindows int     `flag:"local-windows"`
	Batch        int     `flag:"batch"`
	LearningRate float64 `flag:"learning-rate"`
	Decay        float64 `flag:"decay"`
	Anneal       bool    `flag:"anneal"`
	Prox         float64 `flag:"prox"`
	Aggregate    string  `flag:"aggregate"`
	ServerRate   float64 `flag:"server-rate"`
	Trim         float64 `flag:"trim"`
	Personal     bool    `flag:"personal"`
	Online       bool    `flag:"online"`
}

type roster struct {
	Given  []client
	Slices simulatedSlices
}

type client struct {
	Name    string
	Step    time.Duration
	Columns []column
	Train   int
}

type column struct {
	Name   string
	Values codec.Vector[float64]
}

type simulatedSlices struct {
	Count int    `flag:"slices"`
	Seed  uint64 `flag:"scenario-seed"`
	Rows  int
	Train int
	Waves bool `flag:"waves"`
}

type placementSpec struct {
	Network  Network
	Mix      []Request
	Settings reinforceSettings
	Seed     uint64 `flag:"seed"`
}

type reinforceSettings struct {
	Rounds       int     `flag:"rounds"`
	Models       int     `flag:"models"`
	Shards       int     `flag:"shards"`
	Batch        int     `flag:"batch"`
	Tries        int     `flag:"tries"`
	Hidden       int     `flag:"hidden"`
	LearningRate float64 `flag:"learning-rate"`
	Entropy      float64 `flag:"entropy"`
	Busy         float64 `flag:"busy"`
	Mask         bool    `flag:"mask"`
	Penalty      float64 `flag:"penalty"`
	PenaltyStep  float64 `flag:"penalty-step"`
}

// A Network is placement's.
type Network struct {
	Nodes []Node
	Links []Link
}

// A Node is one of a Network.
type Node struct {
	ID    string
	CPU   float64
	Speed float64
}

// A Link is one of a Network.
type Link struct {
	A       int
	B       int
	DelayMS float64
	Mbps    float64
}

// A Request is one of those that placement draws from.
type Request struct {
	Ingress int
	Egress  int
	Mbps    float64
	VNFs    []VNF
}

// A VNF is one of a Request.
type VNF struct {
	CPU     float64
	DelayMS float64
	OutMbps float64
}

type surveySpec struct {
	Survey survey
	Count  int `flag:"simulations"`
	Shards int `flag:"shards"`
}

type survey struct {
	Range   `msgpack:",inline"`
	Even    bool
	Packets int    `flag:"packets"`
	Seed    uint64 `flag:"seed"`
}

// A Range is the links that routing simulates.
type Range struct {
	LeastLoad  float64
	MostLoad   float64
	LeastQueue int
	MostQueue  int
}
