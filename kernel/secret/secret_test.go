package secret

import (
	"encoding/base64"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

const value = "tok-0123456789abcdef"

func TestASealedSecretOpensOnlyWithItsKeyAndName(t *testing.T) {
	keyFile := filepath.Join(t.TempDir(), "state", "key")
	s := Secret{Name: "TOKEN", Value: value, Hosts: []string{"example.com"}, Servers: []string{"git"}, Header: "X-Key"}
	sealed, err := OpenBox(keyFile).Seal(s)
	require.NoError(t, err)
	assert.NotContains(t, string(sealed), value)
	info, err := os.Stat(keyFile)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	opened, err := OpenBox(keyFile).Unseal("TOKEN", sealed)
	require.NoError(t, err)
	assert.Equal(t, s, opened)
	_, err = OpenBox(keyFile).Unseal("OTHER", sealed)
	assert.ErrorContains(t, err, "halter secret set OTHER")
	_, err = OpenBox(keyFile).Unseal("TOKEN", sealed[:5])
	assert.ErrorContains(t, err, "damaged")
	_, err = OpenBox(keyFile+"2").Unseal("TOKEN", sealed)
	assert.ErrorContains(t, err, "cannot read the key")
	assert.NoFileExists(t, keyFile+"2")
}

func TestConcurrentFirstUsesAgreeOnOneKey(t *testing.T) {
	keyFile := filepath.Join(t.TempDir(), "key")
	sealed := make([][]byte, 16)
	var group sync.WaitGroup
	for i := range sealed {
		group.Go(func() { sealed[i], _ = OpenBox(keyFile).Seal(Secret{Name: "A", Value: value}) })
	}
	group.Wait()
	for _, bytes := range sealed {
		_, err := OpenBox(keyFile).Unseal("A", bytes)
		assert.NoError(t, err)
	}
}

func TestValidateNamesTheFixAndNotTheValue(t *testing.T) {
	for want, s := range map[string]Secret{
		"cannot name a secret": {Name: "1-x", Value: value},
		"too short":            {Name: "A", Value: "ollama"},
		"over the limit":       {Name: "A", Value: strings.Repeat(value, 4000)},
		"not text":             {Name: "A", Value: value + "\xff"},
		"a name alone":         {Name: "A", Value: value, Header: "X-Key: y"},
		"line break":           {Name: "A", Value: value + "\r\nHost: x", Hosts: []string{"example.com"}},
		"every host":           {Name: "A", Value: value, Hosts: []string{"*"}},
		"no scheme":            {Name: "A", Value: value, Hosts: []string{"https://example.com"}},
	} {
		err := s.Validate()
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), s.Value)
	}
}

func TestASecretIsNeverSentInClearTextOverANetwork(t *testing.T) {
	for url, sent := range map[string]bool{
		"https://example.com": true, "http://localhost:1": true, "http://[::1]": true,
		"http://example.com": false, "http://192.0.2.1": false, "http://localhost.example.com": false,
	} {
		req := httptest.NewRequest("GET", url, nil)
		assert.Equal(t, sent, Secret{Value: value}.Inject(req), url)
		assert.Equal(t, sent, req.Header.Get("Authorization") == "Bearer "+value, url)
	}
}

func TestEncodedValuesAreRedacted(t *testing.T) {
	r := NewRedactor([]string{"p<a/s \"wörd\"+1\n"})
	for _, form := range []string{
		`p<a/s "wörd"+1`, `p<a/s \"wörd\"+1`, `p\u003ca/s \"wörd\"+1`, `p<a\/s \"w\u00f6rd\"+1`,
		`p%3Ca%2Fs+%22w%C3%B6rd%22%2B1`, `p%3Ca%2Fs%20%22w%C3%B6rd%22%2B1`, `p%3Ca/s%20%22w%C3%B6rd%22%2B1`,
	} {
		assert.Equal(t, "a [redacted] b", r.Redact("a "+form+" b"))
	}
}

func TestAValueIsRedactedAnywhereInBase64(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[!-~]{8,40}`).Draw(t, "value")
		data := rapid.String().Draw(t, "before") + value + rapid.String().Draw(t, "after")
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
			encoded := encoding.EncodeToString([]byte(data))
			left := strings.ReplaceAll(NewRedactor([]string{value}).Redact(encoded), Marker, "")
			assert.GreaterOrEqual(t, len(encoded)-len(left), len(value)*8/6-1)
		}
	})
}

func TestALongValueIsRedactedInWrappedBase64(t *testing.T) {
	long := strings.Repeat(value, 3)
	encoded := base64.StdEncoding.EncodeToString([]byte(long + "\n"))
	assert.Equal(t, "[redacted]Cg==", NewRedactor([]string{long}).Redact(encoded[:76]+"\n"+encoded[76:]))
}

func TestOverlappingValuesLeaveNoPart(t *testing.T) {
	r := NewRedactor([]string{"aaaa1111", "1111bbbb", "aaaa1111cc", "xyxyxyxy"})
	assert.Equal(t, "<[redacted]> [redacted] [redacted]", r.Redact("<aaaa1111bbbb> aaaa1111cc xyxyxyxyxy"))
}

func TestDummyKeysAndNoKeysChangeNothing(t *testing.T) {
	for _, r := range []*Redactor{nil, NewRedactor(nil), NewRedactor([]string{"", "x", "test", "ollama"})} {
		assert.Equal(t, "ollama test x", r.Redact("ollama test x"))
		stream := r.Stream()
		assert.Equal(t, "olla", stream.Write("olla"))
		assert.Empty(t, stream.Flush())
	}
}

func TestAStreamHoldsBackOnlyWhatMightBeginASecret(t *testing.T) {
	stream := NewRedactor([]string{value}).Stream()
	assert.Equal(t, "a ", stream.Write("a tok-"))
	assert.Equal(t, "tok-en; ", stream.Write("en; tok-0123"))
	assert.Equal(t, "[redacted] ", stream.Write("456789abcdef to"))
	assert.Equal(t, "to", stream.Flush())
}

func TestAnyChunkingGivesTheSameText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.StringMatching(`[ab]{8,11}`), 1, 3).Draw(t, "values")
		piece := rapid.OneOf(rapid.SampledFrom(forms(values[0])), rapid.SampledFrom(values), rapid.StringMatching(`[ab é]{0,6}`))
		text := strings.Join(rapid.SliceOf(piece).Draw(t, "text"), "")
		r := NewRedactor(values)
		stream, got := r.Stream(), ""
		for rest := text; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "chunk")
			got, rest = got+stream.Write(rest[:n]), rest[n:]
		}
		got += stream.Flush()
		assert.Equal(t, r.Redact(text), got)
		for _, value := range values {
			assert.NotContains(t, got, value)
		}
	})
}

func BenchmarkRedact(b *testing.B) {
	r := NewRedactor([]string{value, "sk-" + strings.Repeat("Zq81", 25)})
	text := strings.Repeat("func main() { fmt.Println(\"the state of things\") }\n", 1000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		r.Redact(text)
	}
}
