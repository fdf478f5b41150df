package migration

func (*trainer) Help() string {
	return `Examples:

  learner migration
  learner migration --network Geant2012.graphml
  learner migration --network net.json --chains chains.jsonl --traffic traffic.csv --out my-migration`
}

func (*migrate) Help() string {
	return `Examples:

  policy migrate my-migration
  policy migrate my-migration --chains now.jsonl --traffic so-far.csv --next`
}
