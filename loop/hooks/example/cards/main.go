// Cards is an example of a WASM hook. It keeps payment card numbers out of
// calls and out of results, which takes a checksum that no pattern can compute.
//
//	GOOS=wasip1 GOARCH=wasm go build -o cards.wasm .
//	halter hooks install .
package main

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/halter-run/halter/loop/hooks/guest"
)

func main() {
	guest.Main(func(e guest.Event) (guest.Answer, error) {
		if e.Point == "before_tool" && len(cards(fmt.Sprint(e.Args))) > 0 {
			return guest.Answer{Action: guest.Deny, Reason: "the call holds a card number"}, nil
		}
		return guest.Answer{Action: guest.Pass, Redact: cards(e.Text)}, nil
	})
}

func cards(text string) []string {
	candidates := regexp.MustCompile(`\b[3-6](?:[ -]?\d){14,15}\b`).FindAllString(text, -1)
	return slices.DeleteFunc(candidates, func(number string) bool { return !luhn(number) })
}

func luhn(number string) bool {
	sum, double := 0, false
	for _, c := range slices.Backward([]byte(number)) {
		if c < '0' {
			continue
		}
		digit := int(c - '0')
		if double {
			digit = digit*2/10 + digit*2%10
		}
		sum, double = sum+digit, !double
	}
	return sum%10 == 0
}
