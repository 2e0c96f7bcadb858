package agents

import (
	"encoding/base64"
	"fmt"
	"mime"
	"os"
	"path/filepath"
	"strings"

	"github.com/coder/acp-go-sdk"
	"go.lsp.dev/uri"
)

// Prompt is what the user sends.
type Prompt struct {
	Text  string
	Files []File
}

// File is attached to a prompt. The agent gets Text if there is any, such as a selection or an unsaved buffer;
// otherwise it gets a picture itself, and of any other file a link to read.
type File struct {
	// Path is absolute, or relative to the agent's folder.
	Path string
	Text string
}

// maxImage is the least that the models behind the known agents accept.
const maxImage = 5 << 20

func (a *Agent) blocks(prompt Prompt) ([]acp.ContentBlock, error) {
	blocks := []acp.ContentBlock{acp.TextBlock(prompt.Text)}
	for _, file := range prompt.Files {
		block, err := a.attachment(file)
		if err != nil {
			return nil, fmt.Errorf("cannot attach %s: %w", file.Path, err)
		}
		blocks = append(blocks, block)
	}
	return blocks, nil
}

func (a *Agent) attachment(file File) (acp.ContentBlock, error) {
	path := a.absolute(file.Path)
	address := string(uri.File(path))
	accepts := a.hello.Get("agentCapabilities.promptCapabilities")
	switch {
	case file.Text != "" && accepts.Get("embeddedContext").Bool():
		return acp.ResourceBlock(acp.EmbeddedResourceResource{
			TextResourceContents: &acp.TextResourceContents{Uri: address, Text: file.Text},
		}), nil
	case file.Text != "":
		return acp.TextBlock(path + ":\n" + file.Text), nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return acp.ContentBlock{}, err
	}
	kind := mime.TypeByExtension(filepath.Ext(path))
	isPicture := strings.HasPrefix(kind, "image/") && kind != "image/svg+xml"
	if !isPicture || info.Size() > maxImage || !accepts.Get("image").Bool() {
		return acp.ResourceLinkBlock(filepath.Base(path), address), nil
	}
	picture, err := os.ReadFile(path)
	return acp.ImageBlock(base64.StdEncoding.EncodeToString(picture), kind), err
}

// absolute leaves ".." in place, because what it means depends on the symlinks before it.
func (a *Agent) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return a.launch.Dir + string(filepath.Separator) + path
}
