package cartpole

func (*trainer) Help() string {
	return `Examples:

  learner cartpole
  learner cartpole --steps 200000 --workers 4 --out my-run
  learner cartpole --dppo`
}
