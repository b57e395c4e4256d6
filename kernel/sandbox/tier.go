package sandbox

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/halter-run/halter/kernel/jail"
)

// inBestTier starts a jail in the tier that isolation asks for. Auto settles
// for Landlock only if that gives up no promise.
func inBestTier(isolation Isolation, start func(Isolation) (*running, error)) (*running, error) {
	const unconfined = "pass --isolation none to run commands unconfined, approving each one"
	switch {
	case isolation == None:
		return start(None)
	case isolation != Auto && isolation != Namespaces && isolation != Landlock:
		return nil, fmt.Errorf("there is no isolation %q: choose auto, namespaces, landlock or none", isolation)
	case runtime.GOOS != "linux":
		return nil, fmt.Errorf("the sandbox is %w: it needs Linux; %s", jail.ErrUnavailable, unconfined)
	}

	gap, noLandlock := jail.LandlockGap()
	if isolation == Landlock {
		if noLandlock != nil {
			return nil, fmt.Errorf("the Landlock tier is %w; leave --isolation out, or %s", noLandlock, unconfined)
		}
		return start(Landlock)
	}

	r, err := start(Namespaces)
	if !errors.Is(err, jail.ErrUnavailable) {
		return r, err
	}
	otherwise := "pass --isolation landlock"
	switch {
	case noLandlock != nil:
		otherwise = unconfined
	case gap != "":
		otherwise += ", which is weaker here (" + gap + ")"
	case isolation == Auto:
		return start(Landlock)
	}
	return nil, fmt.Errorf("user namespaces are %w; %s, or %s", err, namespacesFix(readSetting), otherwise)
}

func readSetting(path string) string {
	text, _ := os.ReadFile(path) // A kernel without the setting has not set it.
	return strings.TrimSpace(string(text))
}

// namespacesFix names the smallest change that would allow user namespaces.
func namespacesFix(read func(path string) string) string {
	switch {
	case read("/proc/sys/user/max_user_namespaces") == "0":
		return "allow them with `sudo sysctl user.max_user_namespaces=15000`"
	case read("/proc/sys/kernel/unprivileged_userns_clone") == "0":
		return "allow them with `sudo sysctl kernel.unprivileged_userns_clone=1`"
	case strings.Contains(read("/proc/self/status"), "Seccomp:\t2"):
		return "allow them in this container or service (in Docker: --security-opt seccomp=unconfined " +
			"--security-opt apparmor=unconfined --security-opt systempaths=unconfined)"
	case read("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1":
		self, _ := os.Executable()
		return fmt.Sprintf("allow them for this program alone: put `abi <abi/4.0>, profile halter %q flags=(unconfined) { userns, }` "+
			"in /etc/apparmor.d/halter and run `sudo apparmor_parser -r /etc/apparmor.d/halter`", self)
	}
	return "run on Linux 5.12 or later, outside a container that masks /proc"
}
