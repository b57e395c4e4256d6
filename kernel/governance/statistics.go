package governance

import "math"

// The test of a gain. Each query of a holdout gets an equal share of Level, so
// all of them together pass a loop that is no better at most that often.
const (
	Level   = 0.05
	Queries = 5

	levelPerQuery = Level / Queries
)

// SignTest returns the chance of at least won heads in won+lost tosses of a fair
// coin: the exact one-sided test for paired outcomes. Ties carry no information.
func SignTest(won, lost int) float64 {
	n, p := won+lost, 0.0
	for heads := won; heads <= n; heads++ {
		p += math.Exp(logFactorial(n) - logFactorial(heads) - logFactorial(n-heads) - float64(n)*math.Ln2)
	}
	return min(p, 1)
}

func logFactorial(n int) float64 {
	value, _ := math.Lgamma(float64(n + 1))
	return value
}

// smallestHoldout is how many tasks a loop must win, with none lost, to show a gain.
func smallestHoldout() int { return int(math.Ceil(-math.Log2(levelPerQuery))) }

// Interval bounds a pass rate with 95% confidence.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Wilson returns the score interval for passed out of n, which stays sound near 0 and 1.
func Wilson(passed, n int) Interval {
	const z = 1.959963984540054
	if n == 0 {
		return Interval{0, 1}
	}
	k, total := float64(passed), float64(n)
	centre := (k + z*z/2) / (total + z*z)
	radius := z * math.Sqrt(k*(total-k)/total+z*z/4) / (total + z*z)
	return Interval{max(centre-radius, 0), min(centre+radius, 1)}
}
