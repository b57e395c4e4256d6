// Guest behaves as the call's argument tells it to.
package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

var kept [][]byte

func main() {
	event, _ := io.ReadAll(os.Stdin)
	_, what, _ := bytes.Cut(event, []byte(`"what":"`))
	what, _, _ = bytes.Cut(what, []byte(`"`))
	switch string(what) {
	case "loop":
		for range uint64(1e11) { // it ends by itself, should nothing stop it
		}
	case "grow":
		for range 16 { // as does this, at 256 MiB
			kept = append(kept, make([]byte, 16<<20))
		}
	case "crash":
		panic("boom")
	case "allow":
		fmt.Print(`{"action":"allow"}`)
		return
	case "promote":
		fmt.Print(`{"action":"pass","class":"trusted"}`)
		return
	case "babble":
		fmt.Print("sure")
		return
	case "look around":
		_, file := os.ReadFile("hooks.toml")
		_, folder := os.ReadDir("/")
		fmt.Printf(`{"action":"deny","reason":"files %v %v, variables %d"}`, file == nil, folder == nil, len(os.Environ()))
		return
	}
	fmt.Print(`{"action":"pass"}`)
}
