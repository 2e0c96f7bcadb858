package upgrade

import (
	"slices"
	"strings"
)

// linkSteps gives the step that landed a task, and the undos of that, what they did to the task.
// Version 1 told the task only afterwards, so after a crash the steps are ahead of it. It then follows them.
func linkSteps(t object, steps []object) {
	run := at(t, "run")
	step := find(steps, func(s object) bool {
		commit := text(at(s, "ref"), "to")
		wanted := commit != "" && (commit == run["landing"] || commit == run["undone"])
		return s["kind"] != "undo" && (s["id"] == run["step"] || s["id"] == run["ownStep"] && t["state"] != "done" || wanted)
	})
	if step == nil {
		return
	}
	result := at(t, "result")
	if result == nil {
		result = object{}
		t["result"] = result
	}
	commit := text(at(step, "ref"), "to")
	from := object{"state": "review", "base": run["base"], "head": run["head"]}
	to := object{"state": "done", "base": run["base"], "head": run["head"], "commit": commit, "kept": commit == ""}
	if commit == "" {
		from["commit"], to["commit"] = result["commit"], result["commit"]
	}
	if strings.HasPrefix(text(t, "detail"), "All of it was rejected") {
		to["state"], to["detail"] = "dismissed", t["detail"]
	}
	// An agent's own commit that is still in force was made while it ran.
	if step["id"] == run["ownStep"] && step["undone"] != true {
		from["state"], to["state"] = "running", "running"
		step["tasks"] = []any{object{"task": t["id"], "from": from, "to": to, "at": step["at"]}}
		return
	}
	follows := step["id"] == run["step"] || commit == run["landing"]
	for step != nil {
		// The task is as the last step that concluded has left it.
		now := to
		if step["pending"] == true {
			now = from
		}
		if follows && now["state"] != t["state"] {
			t["state"], result["commit"], result["finished"] = now["state"], now["commit"], step["at"]
			run["offered"] = true
			delete(run, "question")
		}
		shifts, _ := step["tasks"].([]any)
		step["tasks"] = append(shifts, object{"task": t["id"], "from": from, "to": to, "at": step["at"]})
		from, to = to, from
		undone := step["id"]
		step = find(steps, func(s object) bool { return s["undoes"] == undone })
	}
}

// find returns the latest record that is wanted.
func find(records []object, wanted func(object) bool) object {
	for _, record := range slices.Backward(records) {
		if wanted(record) {
			return record
		}
	}
	return nil
}
