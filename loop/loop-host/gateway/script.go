package gateway

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/loop-host/wire"
)

// ScriptProvider is the provider whose models are files of replies.
const ScriptProvider = "script"

const (
	maxScript     = 256 << 20
	scriptExample = `{"text": "...", "calls": [{"tool": "shell", "arguments": {"command": "ls"}}]}`
)

// script is a model that gives the replies in a file, one a line.
type script struct {
	path    string
	replies []scriptReply
}

type scriptReply struct {
	Text  string `json:"text"`
	Calls []struct {
		Tool      string         `json:"tool"`
		Arguments wire.Arguments `json:"arguments"`
	} `json:"calls"`
}

// scriptRoute reads the file afresh each time, since its author may be editing it.
func (g *Gateway) scriptRoute(name string) (*Route, error) {
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	s, err := readScript(path)
	if err != nil {
		return nil, err
	}
	id := ScriptProvider + "/" + path
	config, ok := g.config.Models[ScriptProvider+"/"+name]
	if !ok {
		config = g.config.Models[id]
	}
	free := func() entry { return entry{prices: &contracts.Prices{}} }
	return &Route{gateway: g, id: id, config: config, script: s, entry: free}, nil
}

func readScript(path string) (*script, error) {
	data, err := readUpTo(path, maxScript)
	if err != nil {
		return nil, fmt.Errorf("cannot read the model's script: %w; script/FILE names a file of replies, one JSON object a line", err)
	}
	s, number := &script{path: path}, 0
	for line := range bytes.Lines(bytes.TrimPrefix(data, []byte("\ufeff"))) {
		if number++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		reply, err := parseReply(line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w; each line is one reply, like %s", path, number, err, scriptExample)
		}
		s.replies = append(s.replies, reply)
	}
	if len(s.replies) == 0 {
		return nil, fmt.Errorf("%s holds no replies; write one a line, like %s", path, scriptExample)
	}
	return s, nil
}

func readUpTo(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, limit>>20)
	}
	return data, err
}

func parseReply(line []byte) (reply scriptReply, err error) {
	if !utf8.Valid(line) {
		return reply, errors.New("this is not UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&reply); err != nil {
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return reply, fmt.Errorf("unexpected %s at column %d", mismatch.Value, mismatch.Offset)
		}
		return reply, err
	}
	if len(bytes.TrimSpace(line[decoder.InputOffset():])) > 0 {
		return reply, errors.New("something follows the reply")
	}
	for i, call := range reply.Calls {
		if call.Tool == "" {
			return reply, fmt.Errorf(`call %d has no "tool"`, i+1)
		}
	}
	return reply, nil
}

func (s *script) reply(origin string, request Request, listener Listener) (Response, error) {
	if request.Ordinal >= len(s.replies) {
		return Response{}, failf(contracts.ProviderRejected,
			`%s ran out of replies: the run asked for reply %d of %d; add a line, and end with one that has only "text"`,
			s.path, request.Ordinal+1, len(s.replies))
	}
	line := s.replies[request.Ordinal]
	var reply wire.Reply
	if !wire.Blank(line.Text) {
		reply.Blocks = append(reply.Blocks, contracts.Block{Kind: contracts.BlockText, Text: line.Text})
		if listener.Text != nil {
			listener.Text(line.Text)
		}
	}
	for i, call := range line.Calls {
		reply.Blocks = append(reply.Blocks, contracts.Block{
			Kind: contracts.BlockCall, CallID: fmt.Sprintf("call_%d_%d", request.Ordinal+1, i+1),
			Tool: call.Tool, Text: string(call.Arguments),
		})
	}
	message, err := reply.Message()
	if err != nil {
		return Response{}, err
	}
	message.Origin = origin
	tokens := withEstimates(contracts.Tokens{}, request, message.Blocks)
	return Response{Message: message, Tokens: tokens}, nil
}
