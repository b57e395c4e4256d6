package campaign

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/kernel/journal/pgtest"
	"github.com/halter-run/halter/tools/halterbin"
)

func init() { stores["postgres"] = func(t *testing.T) store { return startPostgres(t) } }

// postgres gives each user a database of one private server.
type postgres struct{ *pgtest.Server }

func startPostgres(t *testing.T) postgres { return postgres{pgtest.Start(t)} }

func (p postgres) newUser(t *testing.T) (*halterbin.User, halter.Options) {
	url, err := p.NewDatabase()
	require.NoError(t, err)
	u := halterbin.New(t)
	u.Setenv("HALTER_DATABASE_URL", url)
	return u, halter.Options{Home: u.HalterHome, DatabaseURL: url}
}

// elsewhere is another machine, whose workers know of a death only by its lease.
func (postgres) elsewhere(t *testing.T, options halter.Options) halter.Options {
	options.Home = t.TempDir()
	return options
}

func (postgres) replace(t *testing.T, u *halterbin.User, text, by string) {
	psql, err := exec.LookPath("psql")
	if installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin/psql"); installed != nil {
		psql, err = installed[0], nil
	}
	require.NoError(t, err)
	update := fmt.Sprintf(`UPDATE records SET body = overlay(body PLACING '%[2]s' FROM position('%[1]s' IN body)) WHERE position('%[1]s' IN body) > 0`, text, by)
	require.Equal(t, "UPDATE 1\n", u.Shell(fmt.Sprintf(`%s "$HALTER_DATABASE_URL" -c %q`, psql, update)))
}

// restart is a blow to the server, which has to recover from its log.
func (p postgres) restart(t *testing.T) blow {
	return func(process *halterbin.Process) bool {
		p.Crash()
		assert.NoError(t, p.Resume())
		<-process.Done
		return true
	}
}

func TestRestartsOfPostgreSQLLoseNothingAndRepeatNothing(t *testing.T) {
	needJail(t)
	server := startPostgres(t)
	c := newCampaign(sized(3, 100), server.restart(t))
	c.spreads = true
	c.wage(t, func(t *testing.T, number uint64) {
		u, _ := server.newUser(t)
		newStory(t, u, c, number).mustBeFaultless()
	})
}

func TestWorkersFinishARunByThemselvesAfterPostgreSQLRestarts(t *testing.T) {
	server := startPostgres(t)
	h := newHandover(t, server, false, defaultLease)
	server.Crash()
	h.release() // so the payment ends while there is nowhere to record it
	require.NoError(t, server.Resume())
	h.finish()
	mustReach(t, h.rt, h.run, halter.Completed)
	assert.Equal(t, []string{":one", ":two"}, h.entries(`:(one|two)`))
}
