package store

import (
	"database/sql"
	"path/filepath"
	"strings"

	ext "lanehand/protocol-ext"
)

// Move is a folder that has gone from one place to another.
type Move struct{ From, To string }

// pathMembers are the JSON names under which any record keeps an absolute path.
var pathMembers = []string{"root", "dir", "origin", "path"}

// Follow has the paths in all records follow the first of the moves that they are in.
func (tx *Tx) Follow(moves ...Move) error {
	var pairs []string
	for _, move := range moves {
		for _, name := range pathMembers {
			// A quote within a text is escaped, so this finds only members.
			member := func(path string) string {
				quoted, _ := ext.Marshal(path)
				return `"` + name + `":` + strings.TrimSuffix(string(quoted), `"`)
			}
			below := string(filepath.Separator)
			pairs = append(pairs, member(move.From)+`"`, member(move.To)+`"`, member(move.From+below), member(move.To+below))
		}
	}
	follow := strings.NewReplacer(pairs...)
	all, err := collect(tx, func(rows *sql.Rows, c *Change) error { return rows.Scan(&c.Kind, &c.ID, &c.Before) }, "SELECT kind, id, body FROM records")
	for _, record := range all {
		if err == nil {
			err = tx.write(record.Kind, record.ID, []byte(follow.Replace(string(record.Before))))
		}
	}
	return err
}
