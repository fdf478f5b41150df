package upf

// Agent returns the controller that shows a chooser what the Simulator would, but for
// the hints, and makes the move that it chooses.
func (s *Settings) Agent(choose func(observation []float32, allowed []bool) int) Controller {
	return s.striding(func(coarse *Settings) Controller {
		var o observer
		observation := make([]float32, Shape.Observations)
		allowed := make([]bool, Shape.Actions)
		return func(r Reading) int {
			o.add(coarse, r)
			o.observe(coarse, 0, observation, allowed)
			return o.replicas(coarse, moves[choose(observation, allowed)])
		}
	})
}
