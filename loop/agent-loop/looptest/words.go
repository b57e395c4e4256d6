package looptest

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	"github.com/halter-run/halter/contracts"
)

// answer is the words after a step's "->".
type answer []string

func (a answer) has(word string) bool { return slices.Contains(a, word) }

func (a answer) values(key string) []string {
	var values []string
	for _, word := range a {
		if value, ok := strings.CutPrefix(word, key+"="); ok {
			values = append(values, value)
		}
	}
	return values
}

func (a answer) number(key string, otherwise int) int {
	values := a.values(key)
	if len(values) == 0 {
		return otherwise
	}
	n, err := strconv.Atoi(values[0])
	if err != nil {
		panic(fmt.Sprintf("looptest: %s=%s is not a number", key, values[0]))
	}
	return n
}

func (a answer) failure(key string) *contracts.Failure {
	kinds := a.values(key)
	if len(kinds) == 0 {
		return nil
	}
	return &contracts.Failure{Kind: contracts.FailureKind(kinds[0]), Message: kinds[0], Evidence: contracts.Ref(kinds[0])}
}

func (a answer) signal() contracts.Signal {
	switch strings.Join(a, " ") {
	case "parked":
		return contracts.Parked
	case "cancelled":
		return contracts.Cancelled
	case "suspended":
		return contracts.Suspended
	case "halted":
		return contracts.Halted
	}
	return ""
}

// status reads a result that is spelled like a status as that status.
func status(result string) contracts.CallStatus {
	switch s := contracts.CallStatus(result); s {
	case contracts.CallFailed, contracts.CallRefused, contracts.CallUnknown:
		return s
	}
	return contracts.CallCompleted
}

func fingerprint(word string) contracts.Fingerprint {
	h := fnv.New64a()
	h.Write([]byte(word))
	return contracts.Fingerprint(h.Sum64())
}

func flag(word string, set bool) string {
	if set {
		return word
	}
	return ""
}

func route(n int) string { return flag(fmt.Sprint("route=", n), n != 0) }

func tidy(line string) string { return strings.Join(strings.Fields(line), " ") }
