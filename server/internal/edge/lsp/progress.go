package lsp

import (
	"fmt"
	"strings"

	"go.lsp.dev/protocol"

	ext "lanehand/protocol-ext"
	"lanehand/server/wire"
)

// stepPrefix tells the work of a step, which cannot be cancelled, from that of a session.
const stepPrefix = "step:"

// progress shows a folder's work as LSP's work-done progress. It belongs to the folder's goroutine.
type progress struct {
	folder *folder
	// shown has the last message of each piece of work that has begun.
	shown map[string]string
}

// hear shows landings, finishes and undos, in every editor.
func (p progress) hear(event wire.Event) {
	switch step, ok := wire.As(event, ext.StepProgressed); {
	case event.Name == ext.Reset.Name: // a step's last event may be lost
		for work := range p.shown {
			if strings.HasPrefix(work, stepPrefix) {
				p.end(work)
			}
		}
	case !ok:
	case step.Ended:
		p.end(stepPrefix + step.Key)
	case step.Total > 0:
		p.show(stepPrefix+step.Key, step.Title, fmt.Sprintf("%s, %d of %d", step.Doing, step.Done, step.Total))
	default:
		p.show(stepPrefix+step.Key, step.Title, step.Doing)
	}
}

func (p progress) show(work, title, message string) {
	s := p.folder.server
	switch last, begun := p.shown[work]; {
	case !s.showsProgress || begun && last == message:
		return
	case begun:
		p.send(work, protocol.WorkDoneProgressReport{Kind: "report", Message: &message})
	default:
		create := encode(protocol.WorkDoneProgressCreateParams{Token: p.token(work)})
		if s.editor.Call(p.folder.ctx, protocol.MethodWindowWorkDoneProgressCreate, create, nil) != nil {
			return
		}
		p.send(work, protocol.WorkDoneProgressBegin{
			Kind: "begin", Title: title, Message: &message, Cancellable: new(!strings.HasPrefix(work, stepPrefix)),
		})
	}
	p.shown[work] = message
}

func (p progress) end(work string) {
	if _, begun := p.shown[work]; begun {
		delete(p.shown, work)
		p.send(work, protocol.WorkDoneProgressEnd{Kind: "end"})
	}
}

func (p progress) send(work string, value any) {
	params := protocol.ProgressParams{Token: p.token(work), Value: protocol.LSPAny(encode(value))}
	_ = p.folder.server.editor.Notify(protocol.MethodProgress, encode(params))
}

func (p progress) token(work string) protocol.String {
	return protocol.String(work + " " + p.folder.uri.String())
}

func (s *server) cancelProgress(params *protocol.WorkDoneProgressCancelParams) {
	session, address, _ := strings.Cut(fmt.Sprint(params.Token), " ")
	for _, f := range s.folders {
		if f.uri.String() == address {
			go func() { _, _ = ext.SessionCancel.Call(f.ctx, f, ext.SessionRef{Session: session}) }()
		}
	}
}
