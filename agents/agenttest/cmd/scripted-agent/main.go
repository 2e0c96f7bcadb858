// Command scripted-agent is an ACP agent that follows a script, for the demo, benchmarks and browser tests.
// The package agenttest describes the script language.
package main

import "lanehand/agents/agenttest"

func main() { agenttest.Main() }
