package ext

// AccountList returns what agents have last said of their accounts' limits.
var AccountList = method[None, []Account]("account/list")

// Account is the user's with one agent.
type Account struct {
	Agent     string  `json:"agent"`
	AgentName string  `json:"agentName"`
	Quota     []Meter `json:"quota"`
	// Limited is when a usage limit that has stopped the agent ends, in Unix milliseconds.
	Limited int64 `json:"limited,omitzero"`
}

// Meter is one limit of an account.
type Meter struct {
	Name string `json:"name"`
	// Percent is the part that is used, if the agent says.
	Percent  *float64 `json:"percent,omitzero"`
	Exceeded bool     `json:"exceeded,omitzero"`
	// Resets is in Unix milliseconds.
	Resets int64 `json:"resets,omitzero"`
}
