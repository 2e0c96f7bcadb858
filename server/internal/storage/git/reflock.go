package git

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// sweepRefLocks removes the locks that a killed git has left on Lanehand's own refs, where they would refuse every
// later write.
func (p Place) sweepRefLocks() {
	_ = filepath.WalkDir(filepath.Join(p.CommonDir, "refs", "lanehand"), func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".lock") {
			_ = os.Remove(path)
		}
		return nil
	})
}
