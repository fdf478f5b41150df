package ppo

// The lag and annealing suit a long run, and hold back a short one. These say which a run is.
const (
	// With a lag, an update is clipped around the policy of two rounds before, so it takes up to
	// twice the rounds to go as far. A run with fewer than these has none to spare.
	leastRoundsToLag = 100
	// Annealing halves the reach, and pays only if the policy has arrived with the other half.
	leastReachToAnneal = 2
)

// ChooseDefaults sets the lag and the annealing from the length of the run, but for any
// whose flag was given. It leaves settings that are out of range for Check to report.
func (s *Settings) ChooseDefaults(given func(flag string) bool) {
	if s.Check() != nil {
		return
	}
	if !given("lag") && s.Rounds() < leastRoundsToLag {
		s.Lag = 0
	}
	if !given("anneal") && s.reach() < leastReachToAnneal {
		s.Anneal = false
	}
}

// reach is about the furthest that a run can move a weight, since a step of Adam moves it by
// about the learning rate at most.
func (s Settings) reach() float64 {
	minibatches := (s.RoundSteps() + s.Minibatch - 1) / s.Minibatch
	return float64(s.Rounds()) * float64(s.Epochs) * float64(minibatches) * s.LearningRate
}
