package journal

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/halter-run/halter/kernel/event"
)

var large = strings.Repeat("large ", inlineLimit)

func TestWhatIsAppendedReadsBackFromAnyCursor(t *testing.T) {
	f := newFixture(t)
	rapid.Check(t, func(t *rapid.T) {
		lease := f.claimed()
		log := f.Log(lease)
		want := []event.Event{}
		for _, text := range rapid.SliceOfN(rapid.String(), 0, 20).Draw(t, "texts") {
			e := told(strings.Repeat(text, rapid.SampledFrom([]int{1, 1, 2000}).Draw(t, "repeats")))
			e.Message.Opaque = json.RawMessage(`{"z":"<&>","a":1.0,"output":{"at":1}}`)
			e.Seq = log.Append(e)
			want = append(want, e)
			switch rapid.IntRange(0, 2).Draw(t, "then") {
			case 1:
				log.CommitSoon()
			case 2:
				require.NoError(t, log.Commit())
			}
		}
		require.NoError(t, log.Commit())

		skipped := rapid.IntRange(0, len(want)).Draw(t, "skipped")
		got, err := f.events(lease.Run, 2+skipped)
		require.NoError(t, err)
		for i := range got {
			got[i].At = time.Time{}
		}
		require.Equal(t, want[skipped:], append([]event.Event{}, got...))
	})
}

// Records are written by one JSON library and read by another.
func TestEveryFieldOfAnEventReadsBackAsTheStandardLibraryReadsIt(t *testing.T) {
	raw := []json.RawMessage{nil, []byte(`null`), []byte(`"\ud83d \u0000"`), []byte(`{"b":[1e400,{}],"a":"<"}`)}
	events := rapid.MakeCustom[event.Event](rapid.MakeConfig{Types: map[reflect.Type]*rapid.Generator[any]{
		reflect.TypeFor[json.RawMessage](): rapid.SampledFrom(raw).AsAny(),
		reflect.TypeFor[time.Time]():       rapid.SampledFrom([]time.Time{{}, time.Unix(1e9, 7).UTC()}).AsAny(),
	}})
	rapid.Check(t, func(t *rapid.T) {
		start := genesis("run")
		r, err := seal(start, []event.Event{events.Draw(t, "event")}, nil)
		require.NoError(t, err)
		var want body
		require.NoError(t, json.Unmarshal(expand(r.body), &want))

		got, err := new(Store).unseal("run", start, storedRecord{r.head, r.body})
		require.NoError(t, err)
		got[0].Seq, got[0].At = 0, time.Time{}
		require.Equal(t, want.Events[0].Event, got[0])
	})
}

func TestEachKindOfDamageIsNoticedAndSparesOtherRuns(t *testing.T) {
	for name, c := range map[string]struct{ statement, reason string }{
		"an altered body":      {`UPDATE records SET body = (SELECT body FROM records WHERE run = 1 AND seq = 3) WHERE run = 1 AND seq = 4`, "breaks at event 4"},
		"an altered hash":      {`UPDATE records SET hash = x'' WHERE run = 1 AND seq = 3`, "breaks at event 3"},
		"a missing record":     {`DELETE FROM records WHERE run = 1 AND seq = 3`, "breaks at event 3"},
		"a missing end":        {`DELETE FROM records WHERE run = 1 AND seq = 5`, "after 4 are missing"},
		"another run's record": {`UPDATE records SET (body, hash) = (SELECT body, hash FROM records WHERE run = 2 AND seq = 2) WHERE run = 1 AND seq = 2`, "breaks at event 1"},
		"a shortened head":     {`UPDATE runs SET head_seq = 4 WHERE number = 1`, "its last record"},
		"altered content":      {`UPDATE contents SET data = 'other'`, "missing or altered"},
		"missing content":      {`DELETE FROM contents`, "missing or altered"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			damaged, sound := f.recorded(told("three"), told("four"), told(large)), f.recorded(told("three"))
			_, err := f.db.Exec(f.reads.reword(c.statement))
			require.NoError(t, err)

			_, err = f.events(damaged.Run, 0)
			var damage *DamagedError
			require.ErrorAs(t, err, &damage)
			assert.Equal(t, damaged.Run, damage.Run)
			assert.Contains(t, damage.Reason, c.reason)
			_, err = f.events(sound.Run, 0)
			assert.NoError(t, err)
		})
	}
}

func TestLargeContentIsStoredOnceAndGoesWithItsLastUser(t *testing.T) {
	f := newFixture(t)
	first, second := f.recorded(told(large), told(large), completed), f.recorded(told(large), completed)
	assert.Equal(t, 1, f.count("contents"))
	assert.Zero(t, f.count("records WHERE length(body) > 1000"))

	for left, lease := range []*Lease{first, second} {
		events, err := f.events(lease.Run, 2)
		require.NoError(t, err)
		assert.Equal(t, large, events[0].Message.Text())
		run, err := f.Run(lease.Run)
		require.NoError(t, err)
		require.NoError(t, f.deleteThread(run.Thread))
		assert.Equal(t, 1-left, f.count("contents"))
	}
}

func TestARecordOfMoreEventsThanAPageIsRead(t *testing.T) {
	f := newFixture(t)
	lease := f.claimed()
	log := f.Log(lease)
	for range 2000 {
		log.Append(told("one of many"))
	}
	require.NoError(t, log.Commit())
	events, err := f.events(lease.Run, 0)
	require.NoError(t, err)
	assert.Len(t, events, 2002)
}

func TestADelayedCommitTakesOnlyWhatMakesSenseAlone(t *testing.T) {
	f := newFixture(t)
	lease, wake := f.claimed(), make(chan struct{}, 1)
	defer f.Watch(lease.Run, wake)()
	log := f.Log(lease)
	log.Append(told("whole"))
	log.CommitSoon()
	log.Append(told("half a step"))

	var events []event.Event
	for err := error(nil); len(events) == 0; {
		<-wake
		events, err = f.events(lease.Run, 2)
		require.NoError(t, err)
	}
	assert.Len(t, events, 1)
}
