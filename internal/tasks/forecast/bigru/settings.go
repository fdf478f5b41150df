// Package bigru is FedBi-GRU: a bidirectional GRU that forecasts demand, fitted
// by each client on its own rows and averaged by a server. Actors and the learner
// both call it; it knows nothing of them, or of files.
package bigru

import "github.com/troupe/troupe/internal/base/validate"

// Architecture is the settings that a trained forecaster still needs.
type Architecture struct {
	Framing string `json:"framing" default:"relative" enum:"relative,plain,raw" help:"relative: each column on its own scale, with seasonal inputs and a quantile. plain: standardised columns in, their next values out. raw: plain without standardising."`
	Window  int    `json:"window" default:"24" help:"Rows that a forecast is made from, beside those of earlier days."`
	Reads   int    `json:"reads,omitzero" default:"${gru_reads=0}" help:"The latest rows of those that the GRU reads, in the relative framing. 0 is all of them."`
	Hidden  int    `json:"hidden" default:"${gru_hidden=32}" help:"Width of the GRU in each direction."`
	Horizon int    `json:"horizon" default:"12" help:"Most steps ahead that can be forecast."`
	Near    int    `json:"near" default:"12" help:"Most steps ahead that the near decoder forecasts. A longer --horizon adds the far decoder, unless this is 0."`
	OneWay  bool   `json:"one_way" help:"Read the window forwards only."`
	Columns int    `json:"columns" name:"column-count" placeholder:"N" help:"Columns that every site must bring, for a plain or raw framing."`
}

const mostHorizon = 4096

// Settings are the flags of a federated training.
type Settings struct {
	Architecture `embed:""`

	Rounds       int     `default:"80" help:"Rounds of local fitting and averaging."`
	Sample       int     `default:"32" help:"Most clients in a round."`
	LocalWindows int     `default:"1024" help:"Most windows that a client fits in a round. It fits no more than it has."`
	Batch        int     `default:"64" help:"Windows in one gradient."`
	LearningRate float64 `default:"0.002" help:"Step size of the clients' Adam."`
	Decay        float64 `default:"2" help:"Weight decay, as a share of the learning rate, for a client with 4,096 windows. More windows need less."`
	Anneal       bool    `default:"true" negatable:"" help:"Lower the learning rate to 0 over the run."`
	Prox         float64 `default:"0" help:"FedProx's μ: how strongly a client's fit is pulled towards the shared weights."`
	Aggregate    string  `default:"fedavg" enum:"fedavg,fedadam,trimmed" help:"How the clients' changes combine: ${enum}."`
	ServerRate   float64 `default:"0.01" help:"Step size of fedadam."`
	Trim         float64 `default:"0.2" help:"Share of the clients that trimmed drops at each end, for each weight."`
	Personal     bool    `default:"true" negatable:"" help:"Fine-tune the shared model for each client."`
	TuningGain   float64 `default:"${gru_tuning_gain=0}" help:"Fine-tuning stops after a quarter, unless that has lowered the client's error by this share. 0 never stops early."`
	Online       bool    `help:"For sites whose files grow: hold no rows out, favour recent ones, and never anneal."`
}

// annealed returns what is left of a step size in a round.
func (s Settings) annealed(rate float64, round int) float64 {
	if s.Anneal && !s.Online {
		return rate * (1 - float64(round)/float64(s.Rounds))
	}
	return rate
}

// decay returns the weight decay of a client with so many windows.
func (s Settings) decay(windows int) float64 { return s.Decay * 4096 / float64(max(windows, 1024)) }

// farDecay is the far decoder's. It does not fall with more rows, since a finer step adds few independent cycles.
func (s Settings) farDecay() float64 { return 2 * s.Decay }

// plain reports whether a window is all of a client's columns.
func (a Architecture) plain() bool { return a.Framing != "relative" }

// gruRows returns how many rows the near decoder's GRU reads.
func (a Architecture) gruRows() int {
	if a.Reads == 0 || a.plain() {
		return a.Window
	}
	return min(a.Reads, a.Window)
}

// near returns how many steps ahead the near decoder forecasts. A policy of the first
// release names no such number, and has no other decoder.
func (a Architecture) near() int {
	if a.Near == 0 || a.plain() {
		return a.Horizon
	}
	return min(a.Near, a.Horizon)
}

// HasFar reports whether the model has a far decoder.
func (a Architecture) HasFar() bool { return a.near() < a.Horizon }

// Check returns an error that names the first setting out of its range.
func (a Architecture) Check() error {
	return validate.First(
		validate.Between("--window", a.Window, 12, 512),
		validate.Between("--reads", a.Reads, 0, 512),
		validate.Between("--hidden", a.Hidden, 1, 512),
		validate.Between("--horizon", a.Horizon, 1, mostHorizon),
		validate.Between("--near", a.Near, 0, mostHorizon),
		validate.Between("the number of columns", a.Columns, 0, 1024),
	)
}

// Check returns an error that names the first setting out of its range.
func (s Settings) Check() error {
	return validate.First(
		s.Architecture.Check(),
		validate.Between("--rounds", s.Rounds, 1, 1e9),
		validate.Between("--sample", s.Sample, 1, 4096),
		validate.Between("--local-windows", s.LocalWindows, 1, 1e8),
		validate.Between("--batch", s.Batch, 1, 1<<16),
		validate.Above("--learning-rate", s.LearningRate, 0, 1),
		validate.Between("--decay", s.Decay, 0, 0.1/s.LearningRate),
		validate.Between("--prox", s.Prox, 0, 1000),
		validate.Above("--server-rate", s.ServerRate, 0, 1),
		validate.Between("--trim", s.Trim, 0, 0.49),
		validate.Between("--tuning-gain", s.TuningGain, 0, 1),
	)
}
