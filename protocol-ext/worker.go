package ext

// WorkerDoctor checks each step on the way to a worker, and then the agent there.
var WorkerDoctor = method[WorkerRef, []Check]("doctor/worker")

// WorkerRef names a worker of the settings.
type WorkerRef struct {
	Worker string `json:"worker"`
	// Agent is absent for the usual one.
	Agent string `json:"agent,omitzero"`
}

// Worker is another machine that runs queues.
type Worker struct {
	// ID is its name in the settings.
	ID    string      `json:"id"`
	State WorkerState `json:"state"`
	// Detail says what it is waiting for, or why it cannot be reached.
	Detail string `json:"detail,omitzero"`
	// Running counts its tasks that run, and Slots how many may. Slots is absent for no limit.
	Running int `json:"running"`
	Slots   int `json:"slots,omitzero"`
}

// WorkerState is how the link to a worker stands.
type WorkerState string

const (
	// WorkerIdle has no link, as nothing needs one.
	WorkerIdle WorkerState = "idle"
	// WorkerConnected has a link.
	WorkerConnected WorkerState = "connected"
	// WorkerConnecting is being reached.
	WorkerConnecting WorkerState = "connecting"
	// WorkerUnreachable could not be reached at the last try.
	WorkerUnreachable WorkerState = "unreachable"
)
