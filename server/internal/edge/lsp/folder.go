package lsp

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/tidwall/gjson"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/edge/daemon"
	"lanehand/server/wire"
)

// reconnectAfter keeps a daemon that dies at once from being started in a tight loop.
const reconnectAfter = 500 * time.Millisecond

// folder is a workspace folder and its connection to the daemon of its repository.
type folder struct {
	*daemon.Redialer
	server *server
	uri    uri.URI
	// path is as the editor spells it, and may lead through links.
	path   string
	events *wire.Inbox
	ctx    context.Context
	cancel context.CancelFunc
	// standard shows state to an editor that has no views of its own.
	standard *standard
	progress progress
	saves    saves
	marks    marks
	offers   offers
	menu     menu
}

func (s *server) addFolder(address uri.URI) {
	if !address.IsFile() {
		return
	}
	f := &folder{server: s, uri: address, path: filepath.Clean(address.FsPath()), events: wire.NewInbox()}
	f.ctx, f.cancel = context.WithCancel(s.editor.Context())
	f.marks.editor, f.marks.files = s.editor, map[uri.URI]map[string][]protocol.Diagnostic{}
	f.standard, f.saves.files = newStandard(f), map[uri.URI]*watched{}
	f.progress = progress{folder: f, shown: map[string]string{}}
	dir := realPath(f.path) // if it has none, connecting says what is wrong with it
	f.Redialer = &daemon.Redialer{
		Launcher: s.launcher, Connected: f.connected,
		Visit: daemon.Visit{Kind: ext.ClientEditor, Dir: dir, OnEvent: f.events.Add, OnSilence: f.silent},
	}
	s.folders = append(s.folders, f)
	go f.relay()
}

func (s *server) changeFolders(params *protocol.DidChangeWorkspaceFoldersParams) {
	for _, removed := range params.Event.Removed {
		s.folders = slices.DeleteFunc(s.folders, func(f *folder) bool {
			if f.uri == removed.URI {
				f.cancel()
			}
			return f.uri == removed.URI
		})
	}
	for _, added := range params.Event.Added {
		s.addFolder(added.URI)
	}
}

// folderOf returns the innermost workspace folder that holds a file or is that folder, or nil. It touches no disk.
func (s *server) folderOf(address uri.URI) (found *folder) {
	if !address.IsFile() {
		return nil
	}
	path := address.FsPath()
	for _, f := range s.folders {
		if below, err := filepath.Rel(f.path, path); err == nil && filepath.IsLocal(below) && (found == nil || len(f.path) > len(found.path)) {
			found = f
		}
	}
	return found
}

// resolve spells a file's path as the daemon does.
func (f *folder) resolve(file uri.URI) string {
	below, _ := filepath.Rel(f.path, file.FsPath())
	return filepath.Join(f.Visit.Dir, below)
}

// forward passes a lanehand/* request to the daemon of the folder that it names.
func (s *server) forward(ctx context.Context, m *wire.Message) (any, error) {
	var target *folder
	if named := gjson.GetBytes(m.Params, "folder").Str; named != "" {
		address, _ := uri.Parse(named)
		target = s.folderOf(address)
	} else if len(s.folders) > 0 {
		target = s.folders[0]
	}
	if target == nil {
		return nil, ext.Errorf(ext.NotFound, "Lanehand works in a workspace folder; open the project's folder first")
	}
	m.Release()
	target.awaitSaves(ctx)
	var result wire.Raw
	err := target.Call(ctx, m.Method, wire.Raw(m.Params), &result)
	return result, err
}

func (f *folder) connected(conn *daemon.Connection) {
	f.events.Add(wire.Reset)
	context.AfterFunc(conn.Context(), func() { time.AfterFunc(reconnectAfter, f.connect) })
}

func (f *folder) connect() {
	if f.ctx.Err() != nil {
		return
	}
	if _, err := f.Connection(f.ctx); err != nil && f.ctx.Err() == nil {
		f.standard.tell(ext.LevelError, "Lanehand cannot work in "+f.path+": "+err.Error())
	}
}

// silent goes past the queue of events, whose goroutine may be the one that waits.
func (f *folder) silent(err error) {
	f.standard.say(ext.Notice{Level: ext.LevelWarning, Text: "Lanehand is waiting in " + f.path + ": " + err.Error()})
}

// relay starts the daemon, and then hands its events to the editor in order.
func (f *folder) relay() {
	defer f.Close()
	f.connect()
	select {
	case <-f.server.initialized:
	case <-f.ctx.Done():
	}
	name, _ := ext.Marshal(f.uri.String())
	for {
		select {
		case <-f.events.Ready():
		case <-f.ctx.Done():
			return
		}
		for _, event := range f.events.Take() {
			f.follow(event)
			f.written(event)
			f.progress.hear(event)
			if f.server.options.Views {
				_ = f.server.editor.Notify(event.Name, wire.WithMember(event.Payload, "folder", name))
			} else {
				f.standard.show(event)
			}
		}
	}
}
