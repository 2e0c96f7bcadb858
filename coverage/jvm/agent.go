package jvm

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"lanehand/coverage"
	"lanehand/server/atomicfile"
	"lanehand/server/proc"
)

// The agent is on the boot class path, so that code of any class loader can call it.
const agentManifest = `Manifest-Version: 1.0
Premain-Class: lanehand.recorder.Agent
Boot-Class-Path: agent.jar
Can-Retransform-Classes: true
`

// agent returns the recorder's jar, which it builds once.
func (m *build) agent(ctx context.Context, w *coverage.Workspace) (string, error) {
	folder, err := w.Unpack(recorder)
	jar := filepath.Join(folder, "agent.jar")
	if err != nil || coverage.Exists(jar) {
		return jar, err
	}
	classes, err := os.MkdirTemp(w.Scratch, "agent-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(classes)
	// The pattern is well formed.
	sources, _ := fs.Glob(recorder, "*.java")
	javac := append([]string{m.javac, "-source", "8", "-target", "8", "-nowarn", "-d", classes}, sources...)
	if err := proc.Run(ctx, w.Command(folder, javac...)); err != nil {
		return "", fmt.Errorf("compile the test recorder: %w", err)
	}
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	manifest, err := writer.Create("META-INF/MANIFEST.MF")
	if err != nil {
		return "", err
	}
	_, err = io.WriteString(manifest, agentManifest)
	if err := errors.Join(err, writer.AddFS(os.DirFS(classes)), writer.Close()); err != nil {
		return "", err
	}
	return jar, atomicfile.Write(jar, archive.Bytes(), 0o600)
}
