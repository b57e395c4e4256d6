package governance

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestSignTestAgreesWithCounting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		won, lost := rapid.IntRange(0, 150).Draw(t, "won"), rapid.IntRange(0, 150).Draw(t, "lost")
		ways := new(big.Int)
		for heads := won; heads <= won+lost; heads++ {
			ways.Add(ways, new(big.Int).Binomial(int64(won+lost), int64(heads)))
		}
		exact, _ := new(big.Rat).SetFrac(ways, new(big.Int).Lsh(big.NewInt(1), uint(won+lost))).Float64()
		require.InEpsilon(t, exact, SignTest(won, lost), 1e-9)
	})
}

func TestSmallestHoldoutIsTheFirstThatCanPass(t *testing.T) {
	assert.LessOrEqual(t, SignTest(smallestHoldout(), 0), levelPerQuery)
	assert.Greater(t, SignTest(smallestHoldout()-1, 0), levelPerQuery)
}

// At either end of the interval, what was seen lies 1.96 standard errors away.
func TestWilsonIntervalInvertsTheScoreTest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 5000).Draw(t, "n")
		passed := rapid.IntRange(0, n).Draw(t, "passed")
		rate, interval := float64(passed)/float64(n), Wilson(passed, n)
		require.Less(t, interval.Low, interval.High)
		for _, p := range []float64{interval.Low, interval.High} {
			require.InDelta(t, 3.841459*p*(1-p)/float64(n), (rate-p)*(rate-p), 1e-6)
		}
	})
}

// simulate returns in how many of 1,000 worlds some query of a holdout passes a
// proposal that has the given edge. As in a real evaluation, tasks differ in
// how hard they are, and the incumbent's runs are drawn once for all queries.
func simulate(tasks int, edge float64) (passes int) {
	random := rand.New(rand.NewPCG(uint64(tasks), 1))
	for range 1000 {
		pairs, chances := make([]Pair, tasks), make([]float64, tasks)
		for i := range pairs {
			chances[i] = 0.2 + 0.6*random.Float64()
			pairs[i] = Pair{Holdout: true, Incumbent: Score{Passed: random.Float64() < chances[i]}}
		}
		for range Queries {
			for i := range pairs {
				pairs[i].Proposed.Passed = random.Float64() < chances[i]+edge
			}
			if Judge(Terms{}, pairs, DefaultCostBound).Passed {
				passes++
				break
			}
		}
	}
	return passes
}

func TestLoopThatIsNoBetterPassesAtMostAtTheStatedRate(t *testing.T) {
	for _, tasks := range []int{14, 80} {
		passes := simulate(tasks, 0)
		t.Logf("a holdout of %d tasks: %d of 1000", tasks, passes)
		assert.LessOrEqual(t, float64(passes), 1000*Level)
	}
}

func TestLoopThatIsMuchBetterUsuallyPasses(t *testing.T) {
	passes := simulate(80, 0.25)
	t.Logf("%d of 1000", passes)
	assert.Greater(t, passes, 900)
}
