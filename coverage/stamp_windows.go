package coverage

import "os"

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{mode: info.Mode(), size: info.Size(), modified: info.ModTime().UnixNano()}
}
