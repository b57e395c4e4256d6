package builtin

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/tool"
)

// maxImageSize is 5 MB in base64, the most that every provider takes.
const maxImageSize = 3_750_000

// readers have room for a line that fills a page, which is far more than most files need.
var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 2*pageSize) }}

type readArguments struct {
	Path   string `json:"path" jsonschema:"relative to the workspace"`
	Offset int    `json:"offset,omitempty" jsonschema:"first line to show, counted from 1"`
	Limit  int    `json:"limit,omitempty" jsonschema:"most lines to show"`
}

func (f files) read(ctx context.Context, _ tool.Call, in readArguments) (tool.Result, error) {
	if in.Offset < 0 || in.Limit < 0 {
		return tool.Result{}, contracts.Failf(contracts.InvalidCall, "offset and limit cannot be negative: lines count from 1")
	}
	return f.at(ctx, "read_file", in.Path, func(root *os.Root, rel string) (tool.Result, error) {
		file, info, err := openFile(root, rel, os.O_RDONLY)
		if err != nil {
			return tool.Result{}, err
		}
		defer file.Close()
		if info.IsDir() {
			names, err := f.listFolder(root, rel)
			if err != nil {
				return tool.Result{}, err
			}
			return page(ctx, bufio.NewReader(strings.NewReader(names)), in)
		}
		content := readers.Get().(*bufio.Reader)
		defer readers.Put(content)
		content.Reset(file)
		head, _ := content.Peek(sniffSize) // a short file is no error, and others recur
		switch mediaType := http.DetectContentType(head); {
		case contracts.IsImage(mediaType):
			return readImage(content, rel, mediaType, info.Size())
		case isBinary(head):
			return tool.Result{}, fmt.Errorf("%s is a binary file (%s, %d bytes); inspect it with a shell command", rel, mediaType, info.Size())
		}
		return page(ctx, content, in)
	})
}

// sniffSize is how much of a file's start decides whether it is binary.
const sniffSize = 8000

func isBinary(head []byte) bool { return bytes.IndexByte(head[:min(len(head), sniffSize)], 0) >= 0 }

func readImage(content io.Reader, rel, mediaType string, size int64) (tool.Result, error) {
	if size > maxImageSize {
		return tool.Result{}, fmt.Errorf("%s is an image of %d bytes and the limit is %d; read a smaller copy", rel, size, maxImageSize)
	}
	image, err := io.ReadAll(io.LimitReader(content, size))
	return tool.Result{
		Text:   fmt.Sprintf("%s (%s, %d bytes)", rel, mediaType, size),
		Images: []contracts.Block{{Kind: contracts.BlockImage, MediaType: mediaType, Text: base64.StdEncoding.EncodeToString(image)}},
	}, err
}

func (f files) listFolder(root *os.Root, rel string) (string, error) {
	entries, err := f.visibleEntries(root, rel)
	var names strings.Builder
	for _, entry := range entries {
		names.WriteString(entry.Name())
		if entry.IsDir() {
			names.WriteByte('/')
		}
		names.WriteByte('\n')
	}
	return names.String(), err
}

// page returns the lines asked for, as many as fit.
func page(ctx context.Context, content *bufio.Reader, in readArguments) (tool.Result, error) {
	if head, _ := content.Peek(len(byteOrderMark)); string(head) == byteOrderMark {
		_, _ = content.Discard(len(head)) // it is buffered
	}
	first := max(in.Offset, 1)
	var text strings.Builder
	for number := 1; ; number++ {
		line, err := content.ReadSlice('\n')
		switch {
		case err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull):
			return tool.Result{}, err
		case len(line) == 0 && number == 1:
			return tool.Result{Text: "[empty]"}, nil
		case len(line) == 0 && number <= first:
			return tool.Result{}, fmt.Errorf("offset %d is past the end: %s has %d lines", first, in.Path, number-1)
		case len(line) == 0:
			return tool.Result{Text: text.String()}, nil
		case number < first:
			for errors.Is(err, bufio.ErrBufferFull) && ctx.Err() == nil {
				_, err = content.ReadSlice('\n')
			}
			if ctx.Err() != nil {
				return tool.Result{}, ctx.Err()
			}
			continue
		}
		shown, cut := asText(line, pageSize-text.Len())
		if cut && number == first {
			return tool.Result{Text: fmt.Sprintf("%s\n[line %d is too long: see the rest of it with a shell command; any further lines start at offset=%d]", shown, number, number+1)}, nil
		}
		if cut || in.Limit > 0 && number-first == in.Limit {
			return tool.Result{Text: fmt.Sprintf("%s[lines %d-%d; go on with offset=%d]", &text, first, number-1, number)}, nil
		}
		text.WriteString(shown)
	}
}
