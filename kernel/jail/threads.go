package jail

import "runtime"

// thread does work on one thread of the init, and returns when it is done.
type thread func(work func())

// confinedThread starts a thread that is confined like the commands' own, but
// in a Landlock domain beside theirs. No process can inspect one in another domain.
func confinedThread(spec Spec) (thread, error) {
	confined, jobs, done := make(chan error), make(chan func()), make(chan struct{})
	go func() {
		runtime.LockOSThread()
		confined <- confineThread(spec)
		for work := range jobs {
			work()
			done <- struct{}{}
		}
	}()
	return func(work func()) {
		jobs <- work
		<-done
	}, <-confined
}

// unconfined does work on a thread that can signal the processes of every domain.
// Confined threads are locked to their goroutines, so a new one never runs there.
func unconfined(work func()) {
	done := make(chan struct{})
	go func() {
		work()
		close(done)
	}()
	<-done
}
