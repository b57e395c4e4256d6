package egress

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/tool"
)

const (
	// maxBody bounds a response after decompression.
	maxBody = 5 << 20
	// Markdown repeats an indent on every line, and the page's URL in every
	// link. These keep a small page from growing without bound.
	maxIndent  = 8
	maxBaseURL = 256
)

// readPage turns a response into what a model can read.
func readPage(ctx context.Context, resp *http.Response) (tool.Result, error) {
	source := resp.Request.URL.Redacted()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxBody+1))
	if err != nil {
		return tool.Result{}, fmt.Errorf("reading %s: %w", source, err)
	}
	if len(body) > maxBody {
		return tool.Result{}, fmt.Errorf("%s is larger than the %d MiB that fetch reads; download it with a command", source, maxBody>>20)
	}
	result := tool.Result{Failed: resp.StatusCode/100 != 2}
	if result.Failed || len(body) == 0 {
		result.Text = "HTTP " + resp.Status + "\n"
	}
	switch content := http.DetectContentType(body); {
	case len(body) == 0:
	case contracts.IsImage(content):
		result.Images = []contracts.Block{{Kind: contracts.BlockImage, MediaType: content, Text: base64.StdEncoding.EncodeToString(body)}}
	case content == "application/pdf" || !strings.HasPrefix(content, "text/") && bytes.IndexByte(body, 0) >= 0:
		result.Text += fmt.Sprintf("%s is not text but %d bytes of %s; download it with a command", source, len(body), content)
		result.Failed = true
	default:
		text, err := readable(ctx, resp, body)
		if err != nil {
			return tool.Result{}, fmt.Errorf("reading %s: %w", source, err)
		}
		result.Text += text
	}
	return result, nil
}

func readable(ctx context.Context, resp *http.Response, body []byte) (string, error) {
	contentType := resp.Header.Get("Content-Type")
	media, params, _ := mime.ParseMediaType(contentType)
	isHTML := media == "text/html" || media == "application/xhtml+xml"
	if !isHTML && params["charset"] == "" {
		contentType = "text/plain; charset=utf-8" // the web's legacy default is for HTML alone
	}
	decoded, err := charset.NewReader(bytes.NewReader(body), contentType)
	if err != nil {
		return "", err
	}
	if !isHTML {
		text, err := io.ReadAll(decoded)
		return string(text), err
	}
	document, err := html.Parse(decoded)
	if err != nil {
		return "", err
	}
	flatten(document, 0)
	markdown := converter.NewConverter(
		converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin()),
		converter.WithEscapeMode(converter.EscapeModeDisabled),
	)
	options := []converter.ConvertOptionFunc{converter.WithContext(ctx)}
	if baseURL := resp.Request.URL.String(); len(baseURL) <= maxBaseURL {
		options = append(options, converter.WithDomain(baseURL))
	}
	text, err := markdown.ConvertNode(document, options...)
	return string(text), err
}

// flatten stops deep indenting, and makes each row of a table a line. The
// converter's own tables fill in spans, so that one cell can cost gigabytes.
func flatten(node *html.Node, indent int) {
	if node.Type == html.ElementNode {
		switch node.Data {
		case "blockquote", "ul", "ol":
			if indent++; indent > maxIndent {
				node.Data = "div"
			}
		case "tr":
			node.Data = "span"
			node.AppendChild(&html.Node{Type: html.ElementNode, Data: "br"})
		case "td", "th":
			node.Data = "span"
			node.AppendChild(&html.Node{Type: html.TextNode, Data: " | "})
		}
	}
	for child := range node.ChildNodes() {
		flatten(child, indent)
	}
}
