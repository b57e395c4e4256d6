package acp

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	halter "github.com/halter-run/halter/app"
)

// request turns a prompt into a run's request. A resource is named where it stood in the text.
func (s *session) request(prompt []sdk.ContentBlock) (halter.Request, error) {
	r, workspace := s.agent.Request, *s.agent.Request.Workspace
	workspace.Dir = s.dir
	r.Thread, r.Workspace = string(s.id), &workspace
	var task []string
	for _, block := range prompt {
		var name string
		var data []byte
		var err error
		switch {
		case block.Text != nil:
			task = append(task, block.Text.Text)
			continue
		case block.ResourceLink != nil:
			task = append(task, s.nameOf(block.ResourceLink.Uri))
			continue
		case block.Image != nil:
			name = "[image]"
			data, err = base64.StdEncoding.DecodeString(block.Image.Data)
		case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
			text := block.Resource.Resource.TextResourceContents
			name, data = s.nameOf(text.Uri), []byte(text.Text)
		case block.Resource != nil && block.Resource.Resource.BlobResourceContents != nil:
			blob := block.Resource.Resource.BlobResourceContents
			name = s.nameOf(blob.Uri)
			data, err = base64.StdEncoding.DecodeString(blob.Blob)
		default:
			return r, invalidf("a prompt can hold text, images and resources only")
		}
		if err != nil {
			return r, invalidf("%s: %v", name, err)
		}
		task, r.Attachments = append(task, name), append(r.Attachments, halter.Attachment{Name: name, Data: data})
	}
	r.Task = strings.Join(task, " ")
	return r, nil
}

// nameOf gives a file of the workspace as tools take it, with any #L10:20 after it, and another address as it is.
func (s *session) nameOf(uri string) string {
	address, err := url.Parse(uri)
	if err != nil || address.Scheme != "file" {
		return uri
	}
	path, _ := filepath.EvalSymlinks(address.Path) // a buffer may not be saved yet
	if path, err = filepath.Rel(s.dir, cmp.Or(path, address.Path)); err != nil || !filepath.IsLocal(path) {
		return uri
	}
	return strings.TrimSuffix(path+"#"+address.Fragment, "#")
}
