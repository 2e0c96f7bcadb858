// Package upgrade brings the records that a released Lanehand stored up to today's form.
// It works on plain JSON, so that no later change to a type changes what an upgrade does.
package upgrade

import (
	"errors"

	"lanehand/server/internal/storage/store"
)

// All takes a database from version 1 to the latest.
var All = []store.Upgrade{toVersion2}

type object = map[string]any

// at returns a member that is an object, or nil.
func at(o object, name string) object {
	member, _ := o[name].(object)
	return member
}

func text(o object, name string) string {
	member, _ := o[name].(string)
	return member
}

// each rewrites every record of a table.
func each(tx *store.Tx, table store.Table[object], rewrite func(object)) error {
	all, err := table.All(tx)
	for _, record := range all {
		rewrite(record)
		err = errors.Join(err, table.Put(tx, text(record, "id"), record))
	}
	return err
}

// toVersion2 gives each review a source, and moves what tasks knew of their landings into the steps.
func toVersion2(tx *store.Tx) error {
	const sessions, reviews, tasks, steps store.Table[object] = "session", "review", "task", "step"
	giveSource := func(review object) {
		session, _ := sessions.Get(tx, text(review, "id"))
		review["source"] = sourceOf(review, session)
	}
	all, err := steps.All(tx)
	if err != nil {
		return err
	}
	for _, step := range all {
		for _, name := range []string{"closed", "then"} {
			if effect := at(step, name); effect != nil {
				giveSource(at(effect, "change"))
				step[name] = []any{effect}
			}
		}
		if edition := text(step, "reopened"); edition != "" {
			step["reopened"] = object{text(step, "review"): edition}
		}
	}
	err = errors.Join(each(tx, reviews, giveSource), each(tx, tasks, func(t object) {
		if run := at(t, "run"); run != nil {
			review, _ := reviews.Get(tx, text(run, "session"))
			run["epoch"] = text(review, "epoch")
			if run["settled"] == true {
				run["epoch"] = "finished"
			}
			linkSteps(t, all)
		}
	}))
	for _, step := range all {
		err = errors.Join(err, steps.Put(tx, text(step, "id"), step))
	}
	return err
}

func sourceOf(review, session object) string {
	switch {
	case review["desk"] != nil:
		return "offer"
	case review["adHoc"] == true:
		return "uncommitted"
	case text(session, "kind") == "terminal":
		return "terminal"
	default:
		return "turns"
	}
}
