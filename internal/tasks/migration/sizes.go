package migration

import (
	"github.com/troupe/troupe/envs/migration"
	"github.com/troupe/troupe/internal/base/validate"
	"github.com/troupe/troupe/protocol"
)

// checkSizes returns an error if PPO's rounds would be past a limit.
func (t *trainer) checkSizes() error {
	const (
		episodeBytes  = 128 // of a state, without its lists
		vnfBytes      = 13  // its host, and the three actions that it may take in a slot
		crossingBytes = 2   // of a copy's memory, for each chain and link
		itemBytes     = 256 // of the same, for each node, link and VNF
	)
	if t.Learning.Agent != dppoAgent {
		return nil
	}
	m := t.model
	vnfs := len(m.Start())
	shape := migration.Shape
	if t.Preset == "paper" {
		shape = migration.PaperShape(m.Servers())
	}
	copyBytes := crossingBytes*len(m.Chains)*len(m.Links) + itemBytes*(len(m.Nodes)+len(m.Links)+vnfs)
	return validate.First(
		t.PPO.CheckSizes(shape, episodeBytes+vnfBytes*vnfs),
		validate.Size("a shard's copies of the simulator", t.PPO.ShardEnvs(0)*copyBytes, protocol.MaxRoundBytes, "raise --shards, or lower --envs"),
	)
}
