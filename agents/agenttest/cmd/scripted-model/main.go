// Command scripted-model serves a script as a model until it is ended, and sets one real agent up to use it.
// Its first line of output is {"url": ..., "env": {...}, "path": ...}; path goes in front of PATH.
// The package model describes the script language.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"

	"lanehand/agents/agenttest/model"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 5 {
		log.Fatal("usage: scripted-model AGENT HOME PROJECT SCRIPT")
	}
	agent, home, project, script := os.Args[1], os.Args[2], os.Args[3], os.Args[4]
	server, err := model.Start(script, project)
	if err != nil {
		log.Fatal(err)
	}
	setup, err := model.Configure(agent, home, server.URL)
	if err != nil {
		log.Fatal(err)
	}
	env := map[string]string{}
	for _, entry := range setup.Env {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	line, _ := json.Marshal(map[string]any{"url": server.URL, "env": env, "path": setup.Path})
	fmt.Println(string(line))
	select {}
}
