package campaign

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/tools/halterbin"
)

// blow is a mishap. It returns once the process has ended, with whether the mishap reached it.
type blow func(*halterbin.Process) (landed bool)

func kill(p *halterbin.Process) bool { return p.Kill().Status == -1 }

// campaign deals a fixed number of blows to the commands of any number of stories.
type campaign struct {
	blow blow
	// spreads means that a blow reaches all of Halter's processes, and hinders that it can make a run's commands fail.
	spreads, hinders bool

	mu   sync.Mutex
	left int
	// took is how long each command has lately taken when it was left alone.
	took   map[string]time.Duration
	landed map[string]int
	totals map[string]int
}

func newCampaign(blows int, b blow) *campaign {
	return &campaign{blow: b, left: blows, took: map[string]time.Duration{}, landed: map[string]int{}, totals: map[string]int{}}
}

// wage plays rounds, each in a home of its own, until all the blows have landed.
func (c *campaign) wage(t *testing.T, round func(t *testing.T, number uint64)) {
	blows := c.left
	for number := uint64(0); c.left > 0; number++ {
		require.Less(t, number, uint64(20+2*blows), "the blows do not land")
		t.Run(fmt.Sprint("home", number), func(t *testing.T) { round(t, number) })
	}
	t.Logf("%d blows, seed %d%s", blows, *seed, c)
}

// impact is what came of a blow.
type impact int

const (
	spared impact = iota // none was dealt
	grazed               // Halter went on, though the run's commands may have felt it
	struck
)

// deal strikes a process, unless all the blows have been dealt. One that only grazes it does not count.
func (c *campaign) deal(p *halterbin.Process) impact {
	c.mu.Lock()
	if c.left == 0 {
		c.mu.Unlock()
		return spared
	}
	c.left--
	c.mu.Unlock()
	if c.blow(p) {
		return struck
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.left++
	return grazed
}

func (c *campaign) count(in map[string]int, what string, n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	in[what] += n
}

func (c *campaign) timed(command string, took time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.took[command] = (3*cmp.Or(c.took[command], took) + took) / 4
}

// moment is when to strike: a delay after the process has given so many signs of
// life, or after its first write to the workspace.
type moment struct {
	never   bool
	signs   int
	writing bool
	delay   time.Duration
}

// choose spreads blows evenly over a command's time, and adds more just after the
// events that a run's durability turns on, which the clock alone would seldom hit.
func (c *campaign) choose(random *rand.Rand, command string) moment {
	c.mu.Lock()
	usual := cmp.Or(c.took[command], 50*time.Millisecond)
	c.mu.Unlock()
	anyTime := moment{delay: time.Duration(random.Float64() * float64(usual))}
	soon := time.Duration(random.ExpFloat64() * float64(2*time.Millisecond))
	brief := command == "approve" || command == "deny" || command == "steer"
	switch choice := random.IntN(10); {
	case choice < 2, brief && choice < 7:
		return moment{never: true}
	case choice < 5, brief:
		return anyTime
	case choice < 7, command == "apply", command == "undo":
		return moment{writing: true, delay: 2 * soon}
	}
	return moment{signs: 1 + random.IntN(6), delay: soon}
}

func (c *campaign) String() string {
	var report strings.Builder
	for _, counts := range []map[string]int{c.landed, c.totals} {
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			fmt.Fprintf(&report, "\n%6d  %s", counts[name], name)
		}
		report.WriteString("\n")
	}
	return report.String()
}
