package calls

import (
	"cmp"
	"math"
	"slices"
)

// A Race finds the cheapest of some candidates, such as a baseline's settings, without giving the
// poor ones every sample. All meet the same samples, so they are compared by paired differences.
type Race struct {
	Candidates, Samples int
	First               int // the samples that every candidate gets; each later lap doubles them

	// Most, if it is set, is how many candidates may go on after the first lap. Each later lap
	// halves it, down to 2. Without it, a candidate is dropped only when it is clearly behind.
	Most int
}

// A Heat is one candidate on one sample.
type Heat struct{ Candidate, Sample int }

// A Standing is how a candidate did, on the samples that it got.
type Standing struct {
	Candidate int
	Costs     []float64 // by sample
	Mean      float64
}

// Run calls play once a lap, for the cost of each of the lap's heats. A cost that is not finite
// rules its candidate out. It returns all the candidates: those that lasted longer come first,
// and of those the cheaper, and then the earlier. It stops when one is left, or the samples are used up.
func (r Race) Run(play func(heats []Heat) ([]float64, error)) ([]Standing, error) {
	standings := make([]Standing, r.Candidates)
	for i := range standings {
		standings[i].Candidate = i
	}
	running := standings
	most := cmp.Or(r.Most, r.Candidates)
	for done := 0; done < r.Samples && len(running) > 0; {
		until := min(max(r.First, 2*done, 1), r.Samples)
		if err := lap(running, done, until, play); err != nil {
			return nil, err
		}
		done = until

		leader := slices.MinFunc(running, byMean)
		behind := func(s Standing) bool { return s.Candidate != leader.Candidate && clearlyBehind(s, leader) }
		dropped := slices.DeleteFunc(slices.Clone(running), func(s Standing) bool { return !behind(s) })
		left := slices.DeleteFunc(slices.Clone(running), behind)
		slices.SortFunc(left, byMean)
		copy(running, slices.Concat(left, dropped))
		count := min(len(left), most)
		slices.SortFunc(running[count:], byMean)
		running = running[:count]
		if count == 1 {
			break
		}
		if r.Most > 0 {
			most = max((most+1)/2, 2)
		}
	}
	return standings, nil
}

// lap gives each candidate the samples from one number until another.
func lap(running []Standing, from, until int, play func([]Heat) ([]float64, error)) error {
	var heats []Heat
	for _, s := range running {
		for sample := from; sample < until; sample++ {
			heats = append(heats, Heat{Candidate: s.Candidate, Sample: sample})
		}
	}
	costs, err := play(heats)
	if err != nil {
		return err
	}
	for i := range running {
		s := &running[i]
		s.Costs = append(s.Costs, costs[i*(until-from):][:until-from]...)
		s.Mean = 0
		for _, cost := range s.Costs {
			s.Mean += cost / float64(until)
		}
		if math.IsNaN(s.Mean) || math.IsInf(s.Mean, 0) {
			s.Mean = math.Inf(1)
		}
	}
	return nil
}

func byMean(a, b Standing) int {
	return cmp.Or(cmp.Compare(a.Mean, b.Mean), cmp.Compare(a.Candidate, b.Candidate))
}

// clearlyBehind is a one-sided paired t-test, at about 2.5%.
func clearlyBehind(s, leader Standing) bool {
	if math.IsInf(s.Mean, 1) {
		return true
	}
	freedom := float64(len(s.Costs) - 1)
	if freedom == 0 {
		return false
	}
	gap := s.Mean - leader.Mean
	var squares float64
	for i, cost := range s.Costs {
		deviation := cost - leader.Costs[i] - gap
		squares += float64(deviation * deviation)
	}
	critical := 1.96 + 2.4/freedom + 8.3/(freedom*freedom*freedom) // within 6% of Student's t
	return gap > critical*math.Sqrt(squares/freedom/(freedom+1))
}
