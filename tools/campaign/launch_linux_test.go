package campaign

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/tools/halterbin"
)

type outcome struct {
	halterbin.Result
	struck bool
}

// launch starts a command that may be struck, and returns a function that waits for it.
func (s *story) launch(command string, args ...string) func() outcome {
	drives := command == "run" || command == "resume"
	var signs chan string
	if drives {
		for signs = s.signs; len(signs) > 0; {
			<-signs
		}
	}
	at := s.campaign.choose(s.random, command)
	written, stopWatching := s.firstWrite(at.writing)
	began, process := time.Now(), s.Start(append([]string{command, "--json"}, args...)...)

	impacts, place := make(chan impact, 1), "its start"
	go func() {
		defer stopWatching()
		if at.never {
			<-process.Done
			s.campaign.timed(command, time.Since(began))
			impacts <- spared
			return
		}
		for range at.signs {
			select {
			case place = <-signs:
			case <-process.Done:
			}
		}
		select {
		case <-written:
		case <-process.Done:
		}
		select {
		case <-time.After(at.delay):
			impacts <- s.campaign.deal(process)
		case <-process.Done:
			impacts <- spared
		}
	}()
	return func() outcome {
		result, impact := process.Wait(), <-impacts
		o := outcome{result, impact == struck}
		// A journal on PostgreSQL lets Halter outlast a full disk that its commands do not.
		s.hindered = s.hindered || drives && s.campaign.hinders && impact != spared
		s.diary = append(s.diary, fmt.Sprintf("%s %.20q: status %d, struck %t\n%.2000s", command, args, o.Status, o.struck, o.Stderr))
		if o.struck {
			for len(signs) > 0 {
				place = <-signs
			}
			s.struckIn(command, place, drives)
		}
		return o
	}
}

func (s *story) struckIn(command, lastSign string, drives bool) {
	place := command
	if drives {
		place = "run or resume, after " + lastSign
		s.interruptions++
	}
	if (drives || command == "apply" || command == "undo") && s.halfApplied() {
		place = strings.Split(place, ",")[0] + ", with the workspace half written"
	}
	s.campaign.count(s.campaign.landed, place, 1)
}

// firstWrite is closed when the workspace is first written to, or at once if that is not wanted.
func (s *story) firstWrite(wanted bool) (written chan struct{}, stop func()) {
	written = make(chan struct{})
	if !wanted {
		close(written)
		return written, func() {}
	}
	fd, err := syscall.InotifyInit1(syscall.IN_CLOEXEC | syscall.IN_NONBLOCK)
	require.NoError(s.t, err)
	events := os.NewFile(uintptr(fd), "inotify")
	_, err = syscall.InotifyAddWatch(fd, s.Workspace, syscall.IN_CREATE|syscall.IN_DELETE|syscall.IN_MOVED_TO)
	require.NoError(s.t, err)
	go func() {
		_, _ = events.Read(make([]byte, 4096))
		close(written)
	}()
	return written, func() { events.Close() }
}
