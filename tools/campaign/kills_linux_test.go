package campaign

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
)

func TestKillsLoseNothingAndRepeatNothing(t *testing.T) {
	needJail(t)
	onEachStore(t, func(t *testing.T, store store) {
		c := newCampaign(*kills, kill)
		// Three stories share each home, so processes also die beside others that are writing.
		const together = 3
		c.wage(t, func(t *testing.T, home uint64) {
			u, _ := store.newUser(t)
			for number := home * together; number < (home+1)*together; number++ {
				t.Run(fmt.Sprint("story", number), func(t *testing.T) {
					s := newStory(t, u, c, number)
					t.Parallel()
					s.mustBeFaultless()
				})
			}
		})
	})
}

func (s *story) mustBeFaultless() {
	assert.Empty(s.t, s.play(), "%s", strings.Join(s.diary, "\n"))
}

// quietStory is struck by nothing but what its test does to it.
func quietStory(t *testing.T, store store, scenes ...scene) *story {
	needJail(t)
	u, _ := store.newUser(t)
	return newStory(t, u, newCampaign(0, kill), 0, scenes...)
}

func TestTheAuditNoticesAJournalThatForgets(t *testing.T) {
	t.Parallel()
	s := quietStory(t, sqlite{}, approval, denial, rewriting)
	s.step()
	journal := filepath.Join(s.HalterHome, "journal.db")
	older := s.Read(journal)
	s.steer()
	s.step()
	s.learn(s.launch("resume", s.run.ID)())
	require.Equal(t, halter.Waiting, s.run.Status)
	require.Empty(t, s.faults)

	s.Write(journal, older)
	s.look()
	s.step()
	assert.Equal(t, []string{"an answer was lost: approved-0 is asked about again", "approved-0 took effect before it was answered"}, s.faults)
	s.faults = nil
	assert.Subset(t, s.play(), []string{"approved-0 took effect more than once", "granted-1 took effect more than once", "a message was lost: message-0"})
}

func TestTheAuditNoticesAMixedWorkspaceAndAChangedRecord(t *testing.T) {
	t.Parallel()
	s := quietStory(t, sqlite{}, commands, rewriting)
	require.Empty(t, s.play())

	s.Write("file1", "old 1\n")
	s.Write("file2", "new")
	require.NoError(t, os.Remove(filepath.Join(s.Workspace, "log")))
	assert.True(t, s.halfApplied())
	s.audit()
	sqlite{}.replace(t, s.User, "reached-1", "reached-9")
	s.verifyJournal()
	assert.Regexp(t, `(?s)file2 is torn.*not wholly as after the apply: \["file1" "file2"\].*granted-0 is "completed", with 1 entries in the ledger and 0.*does not verify`, strings.Join(s.faults, "\n"))
}

func TestADamagedRowFailsItsRunAlone(t *testing.T) {
	onEachStore(t, func(t *testing.T, store store) {
		damaged := quietStory(t, store, commands, commands, commands, approval, rewriting)
		sound := newStory(t, damaged.User, damaged.campaign, 1, approval, rewriting)
		damaged.step()
		damaged.step()
		sound.step()
		effects := damaged.ledger.all()

		store.replace(t, damaged.User, "reached-3 ", "reached-0 ")
		damaged.verifyJournal()
		assert.Regexp(t, "does not verify(?s:.*)damaged", damaged.faults)
		var run halter.Run
		damaged.Run("resume", "--json", damaged.run.ID).Exited(1).Decode(&run)
		assert.EqualValues(t, "journal_damaged", run.Error.Kind)
		assert.Equal(t, effects, damaged.ledger.all(), "not even the approved call runs")
		assert.Equal(t, damaged.before, damaged.Snapshot())
		sound.mustBeFaultless()
	})
}
