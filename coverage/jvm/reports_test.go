//go:build e2e

package jvm_test

import (
	"cmp"
	"encoding/xml"
	"io/fs"
	"os"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"lanehand/coverage"
	"lanehand/coverage/covertest"
)

type testCase struct {
	Name    string    `xml:"name,attr"`
	Class   string    `xml:"classname,attr"`
	Failure *struct{} `xml:"failure"`
	Error   *struct{} `xml:"error"`
	Skipped *struct{} `xml:"skipped"`
}

// readReports reads the XML files that Surefire and Gradle write.
func readReports(plain covertest.Plain) ([]covertest.Verdict, error) {
	var verdicts []covertest.Verdict
	folder := os.DirFS(plain.Dir)
	err := doublestar.GlobWalk(folder, "**/TEST-*.xml", func(file string, _ fs.DirEntry) error {
		content, err := fs.ReadFile(folder, file)
		if err != nil {
			return err
		}
		var suite struct {
			Cases []testCase `xml:"testcase"`
		}
		err = xml.Unmarshal(content, &suite)
		for _, c := range suite.Cases {
			verdicts = append(verdicts, covertest.Verdict{Name: cmp.Or(strings.TrimSuffix(c.Name, "()"), c.Class), Status: c.status()})
		}
		return err
	})
	return verdicts, err
}

func (c testCase) status() coverage.Status {
	switch {
	case c.Failure != nil, c.Error != nil:
		return coverage.Failed
	case c.Skipped != nil:
		return coverage.Skipped
	}
	return coverage.Passed
}
