package egress

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/secret"
	"github.com/halter-run/halter/kernel/tool"
)

func arguments(url string) json.RawMessage { return fmt.Appendf(nil, `{"url":%q}`, url) }

func fetch(t *testing.T, p Policy, host string, approved bool) (tool.Result, error) {
	return Fetch(p).Run(t.Context(), tool.Call{Arguments: arguments("http://" + host), Approved: approved})
}

func page(t *testing.T, contentType, body string) tool.Result {
	result, err := fetch(t, policy(), serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		fmt.Fprint(w, body)
	})+"/docs/page", true)
	require.NoError(t, err)
	return result
}

func redirecting(t *testing.T, host string) string {
	return serve(t, http.RedirectHandler("http://"+host+"/next", http.StatusFound).ServeHTTP)
}

func TestTheTargetIsCanonicalAndHasAPort(t *testing.T) {
	for url, host := range map[string]string{
		"https://Example.com./a": "example.com:443", "HTTP://a.example@b.example": "b.example:80", "http://[::1]:81": "[::1]:81", "example.com": "",
	} {
		assert.Equal(t, host, Fetch(policy()).Target(arguments(url)).Host)
	}
}

func TestWhatIsNoWebAddressIsRefused(t *testing.T) {
	_, err := Fetch(policy()).Run(t.Context(), tool.Call{Arguments: arguments("file:///notes.txt"), Approved: true})
	assert.Equal(t, contracts.Failf(contracts.InvalidCall, `"file:///notes.txt" is not a URL that starts with http:// or https://`), err)
}

func TestAPageReadsAsMarkdown(t *testing.T) {
	text := page(t, "text/html", "<meta charset=iso-8859-1><style>p{}</style><script>run()</script><h1>Caf\xe9</h1><p>a_b <a href=other>more</a></p><pre>if x < 1 {\n  y()\n}</pre>").Text
	assert.Regexp(t, "^# Café\n\na_b \\[more\\]\\(http://127.0.0.1:\\d+/docs/other\\)\n\n```\nif x < 1 {\n  y\\(\\)\n}\n```$", text)
}

func TestATableReadsRowByRow(t *testing.T) {
	assert.Regexp(t, `^a \| b \|\s*\n1 \| 2 \|\s*$`, page(t, "text/html", "<table><tr><th>a<th>b<tr><td>1<td>2</table>").Text)
}

func TestASmallPageStaysSmall(t *testing.T) {
	for _, body := range []string{
		"<table><tr><th>a<tr><td colspan=300 rowspan=300>x</table>",
		strings.Repeat("<blockquote>", 200) + strings.Repeat("<p>x", 200),
	} {
		assert.Less(t, len(page(t, "text/html", body).Text), 10*len(body))
	}
}

func TestOtherTextIsLeftAsItIs(t *testing.T) {
	late := `["<b>` + strings.Repeat(" ", 2000) + `é"]`
	assert.Equal(t, late, page(t, "application/json", late).Text)
	assert.Equal(t, "日本", page(t, "text/plain; charset=shift_jis", "\x93\xfa\x96\x7b").Text)
	assert.Equal(t, "HTTP 200 OK\n", page(t, "text/plain", "").Text)
}

func TestImagesAreShownAndOtherBinariesNamed(t *testing.T) {
	assert.Equal(t, []contracts.Block{{Kind: contracts.BlockImage, MediaType: "image/gif", Text: "R0lGODlh"}}, page(t, "image/gif", "GIF89a").Images)
	archive := page(t, "application/zip", "PK\x03\x04\x00")
	assert.True(t, archive.Failed)
	assert.Contains(t, archive.Text, "5 bytes of application/zip")
}

func TestAnErrorPageIsAFailedResult(t *testing.T) {
	result, err := fetch(t, policy(), serve(t, http.NotFound), true)
	require.NoError(t, err)
	assert.Equal(t, tool.Result{Text: "HTTP 404 Not Found\n404 page not found\n", Failed: true}, result)
}

func TestSizeIsBoundedAfterDecompression(t *testing.T) {
	_, err := fetch(t, policy(), serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		defer packed.Close()
		_, _ = packed.Write(make([]byte, maxBody+1))
	}), true)
	assert.ErrorContains(t, err, "larger than the 5 MiB")
}

func TestAStalledBodyEndsWithTheCall(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	host := serve(t, func(w http.ResponseWriter, req *http.Request) {
		w.(http.Flusher).Flush()
		cancel()
		<-req.Context().Done()
	})
	_, err := Fetch(policy()).Run(ctx, tool.Call{Arguments: arguments("http://" + host), Approved: true})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestAWildcardDoesNotOpenLoopback(t *testing.T) {
	host := unvisited(t)
	_, err := fetch(t, policy(allow("*")), host, false)
	failure, refused := errors.AsType[*contracts.Failure](err)
	require.True(t, refused, err)
	assert.Contains(t, failure.Message, "--allow-host "+host)
}

func TestARedirectToAnotherHostIsDecidedAgain(t *testing.T) {
	other := unvisited(t)
	result, err := fetch(t, policy(), redirecting(t, other), true)
	require.NoError(t, err)
	assert.True(t, result.Failed)
	assert.Contains(t, result.Text, "redirects to http://"+other+"/next, which was not fetched: no grant covers")

	_, err = fetch(t, policy(allow("*")), redirecting(t, other), true)
	assert.ErrorContains(t, err, other+" is a private address")
	_, refused := errors.AsType[*contracts.Failure](err)
	assert.False(t, refused, "the first request was made")
}

func TestARedirectLoopEnds(t *testing.T) {
	_, err := fetch(t, policy(), serve(t, http.RedirectHandler("/", http.StatusFound).ServeHTTP), true)
	assert.ErrorContains(t, err, "gave up after 10 redirects")
}

func TestASecretGoesOnlyToItsHost(t *testing.T) {
	other := serve(t, func(w http.ResponseWriter, req *http.Request) {
		_, _ = io.WriteString(w, "got "+req.Header.Get("Authorization")+req.Header.Get("X-Key"))
	})
	bound := serve(t, func(w http.ResponseWriter, req *http.Request) {
		assert.Equal(t, "Bearer first-value", req.Header.Get("Authorization"))
		assert.Equal(t, "second-value", req.Header.Get("X-Key"))
		http.Redirect(w, req, "http://"+other, http.StatusTemporaryRedirect)
	})
	p := policy(allow(bound), allow(other))
	p.Secrets = []secret.Secret{{Value: "first-value", Hosts: []string{bound}}, {Value: "second-value", Hosts: []string{bound}, Header: "X-Key"}}
	result, err := fetch(t, p, bound, false)
	require.NoError(t, err)
	assert.Equal(t, "got ", result.Text)
}
