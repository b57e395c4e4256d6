package event

import (
	"crypto/rand"
	"encoding/hex"
	"strings"

	"github.com/zeebo/blake3"
)

// Digest is the BLAKE3 hash of some content, in hexadecimal.
type Digest string

// DigestOf hashes content.
func DigestOf(content []byte) Digest {
	sum := blake3.Sum256(content)
	return Digest(hex.EncodeToString(sum[:]))
}

// NewID returns a random identifier that is short enough to type.
func NewID() string { return strings.ToLower(rand.Text()[:12]) }
