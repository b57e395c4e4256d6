package journal

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFailingWriteLeavesTheRestOfItsBatchCommitted(t *testing.T) {
	f := newFixture(t)
	refused := errors.New("refused")
	job := func(name string, result error) *write {
		return &write{apply: func(tx *statements) error {
			return errors.Join(tx.exec(`INSERT INTO secrets VALUES ($1, $2)`, name, []byte{0}), result)
		}}
	}
	batch := []*write{job("a", nil), job("b", refused), job("a", nil), job("c", nil)}
	require.NoError(t, f.writer.commit(batch))

	assert.NoError(t, errors.Join(batch[0].err, batch[3].err))
	assert.ErrorIs(t, batch[1].err, refused)
	assert.Regexp(t, "(?i)unique", batch[2].err)
	secrets, err := f.Secrets()
	require.NoError(t, err)
	assert.Equal(t, []SealedSecret{{"a", []byte{0}}, {"c", []byte{0}}}, secrets)
}

const homeVariable, urlVariable = "JOURNAL_TEST_HOME", "JOURNAL_TEST_URL"

func TestSeveralProcessesOpenOneNewHomeAtOnce(t *testing.T) {
	const processes, runsEach = 6, 5
	if dir := os.Getenv(homeVariable); dir != "" {
		store, err := openEither(dir, os.Getenv(urlVariable))
		require.NoError(t, err)
		for range runsEach {
			_, err := store.Admit(admission())
			require.NoError(t, err)
		}
		require.NoError(t, store.Close())
		return
	}

	dir := filepath.Join(t.TempDir(), "a new home?#%")
	var url string
	if postgres != nil {
		var err error
		url, err = postgres.NewDatabase()
		require.NoError(t, err)
	}
	reports := make(chan string)
	for range processes {
		go func() {
			process := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
			process.Env = append(os.Environ(), homeVariable+"="+dir, urlVariable+"="+url)
			output, _ := process.CombinedOutput() // the report says more than the status
			reports <- string(output)
		}()
	}
	for range processes {
		assert.Regexp(t, "^PASS", <-reports)
	}
	store, err := openEither(dir, url)
	require.NoError(t, err)
	defer store.Close()
	runs, err := store.Unfinished()
	require.NoError(t, err)
	assert.Len(t, runs, processes*runsEach)
	assert.NoError(t, store.Verify())
}

func TestANewerFormatIsRefused(t *testing.T) {
	f := newFixture(t)
	_, err := f.db.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, TRUE)`)
	require.NoError(t, err)
	_, err = openEither(f.dir, f.url)
	assert.ErrorContains(t, err, "upgrade Halter")
}

func TestAFileThatIsNoJournalIsNamedAndLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal.db")
	require.NoError(t, os.WriteFile(path, []byte(large), 0o600))
	_, err := Open(filepath.Dir(path))
	assert.ErrorContains(t, err, path)
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, large, string(content))
}

func TestOnlyTheOwnerCanReadTheJournal(t *testing.T) {
	if postgres != nil {
		t.Skip("the database's own roles decide that")
	}
	f := newFixture(t)
	f.claimed()
	entries, err := os.ReadDir(f.dir)
	require.NoError(t, err)
	for _, entry := range entries {
		info, err := entry.Info()
		require.NoError(t, err)
		assert.EqualValues(t, 0o600, info.Mode().Perm(), entry.Name())
	}
}
