package analysis

import (
	"crypto/sha256"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// maxOpen is how many files a server may be holding before it is cheaper to start another.
const maxOpen = 300

// The kinds of workspace/didChangeWatchedFiles.
const created, changed, deleted = 1, 2, 3

type stamp struct {
	size, time int64
	// digest is set for a file so new that it could change again within its clock's tick.
	digest [sha256.Size]byte
}

// follow tells the server what has changed on disk. It is false if only a new server would be right.
func (s *server) follow(files []string) bool {
	select {
	case <-s.ready:
		if s.failure != nil {
			return false
		}
	default:
		// A server that is still starting cannot be told anything.
		return len(s.scan(files)) == 0
	}
	folder, _ := os.Stat(s.root)
	changes := s.scan(files)
	if s.conn.Context().Err() != nil || !os.SameFile(folder, s.folder) || len(s.opened)+len(changes) > maxOpen {
		return false
	}
	var events []object
	for path, kind := range changes {
		if s.restarts && (kind != changed || !s.reads(path)) {
			return false
		}
		events = append(events, object{"uri": address(path), "type": kind})
	}
	if len(events) > 0 {
		_ = s.conn.Notify("workspace/didChangeWatchedFiles", object{"changes": events})
	}
	// Only the text of an open file is sure to be in the server's next answer.
	for path := range changes {
		if _, open := s.opened[path]; !open && s.reads(path) {
			_ = s.open(path)
		}
	}
	for path := range s.opened {
		if s.open(path) != nil {
			s.close(path)
		}
	}
	return true
}

// scan returns how the files that the server reads differ from the last scan.
func (s *server) scan(files []string) map[string]int {
	stamps, changes := make(map[string]stamp, len(s.stamps)), map[string]int{}
	note := func(path string) {
		info, err := os.Stat(path)
		if err != nil {
			return
		}
		before, known := s.stamps[path]
		now := stamp{size: info.Size(), time: info.ModTime().UnixNano()}
		unsure, fresh := before.digest != now.digest, time.Since(info.ModTime()) < 2*time.Second
		if unsure || fresh {
			text, _ := read(path)
			now.digest = sha256.Sum256([]byte(text))
		}
		if !known {
			changes[path] = created
		} else if before.size != now.size || before.time != now.time || unsure && before.digest != now.digest {
			changes[path] = changed
		}
		if !fresh {
			now.digest = stamp{}.digest
		}
		stamps[path] = now
	}
	for _, path := range files {
		if s.reads(path) || slices.ContainsFunc(s.manifests, func(pattern string) bool {
			matches, _ := filepath.Match(pattern, filepath.Base(path))
			return matches
		}) {
			note(path)
		}
	}
	for _, folder := range s.packages {
		note(folder)
	}
	for path := range s.stamps {
		if _, there := stamps[path]; !there {
			changes[path] = deleted
		}
	}
	s.stamps = stamps
	return changes
}

// open gives the server a file as it is on disk.
func (s *server) open(path string) error {
	text, err := read(path)
	if err == nil {
		s.give(path, text)
	}
	return err
}

// give sets a file's text until the next question. A server that has gone fails the request that follows.
func (s *server) give(path, text string) {
	had, open := s.opened[path]
	if open && had == text {
		return
	}
	s.opened[path] = text
	s.version++
	item := object{"uri": address(path), "version": s.version}
	if open {
		_ = s.conn.Notify("textDocument/didChange", object{"textDocument": item, "contentChanges": []object{{"text": text}}})
		return
	}
	item["languageId"], item["text"] = s.ids[filepath.Ext(path)], text
	_ = s.conn.Notify("textDocument/didOpen", object{"textDocument": item})
}

func (s *server) close(path string) {
	delete(s.opened, path)
	_ = s.conn.Notify("textDocument/didClose", object{"textDocument": document(path)})
}
