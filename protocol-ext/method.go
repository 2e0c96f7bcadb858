// Package ext defines Lanehand's API: the lanehand/* methods, events and errors. The language server, the command line
// and the MCP tools all call these, and the TypeScript types, the JSON Schema and docs/protocol.md are generated from them.
package ext

//go:generate go run ./generate

import (
	"context"
	"reflect"
)

// Method is a request with parameters P and result R.
type Method[P, R any] struct{ Name string }

// Call sends the request and waits for its result.
func (m Method[P, R]) Call(ctx context.Context, client Client, params P) (R, error) {
	var result R
	err := client.Call(ctx, m.Name, params, &result)
	return result, err
}

// Client carries requests to the API: over the daemon's socket, or directly inside the daemon.
type Client interface {
	Call(ctx context.Context, method string, params, result any) error
}

// Event is a notification with payload P, sent to every client that watches.
type Event[P any] struct{ Name string }

// Publish sends the event.
func (e Event[P]) Publish(to Publisher, payload P) { to.Publish(e.Name, payload) }

// Publisher numbers events and hands them to the clients that watch. It never blocks.
type Publisher interface {
	Publish(event string, payload any)
}

// None stands for no parameters, or no result.
type None struct{}

// Spec describes a method or an event to the router and the generator.
type Spec struct {
	Name   string
	Params reflect.Type
	// Result is nil for an event.
	Result reflect.Type
	// Roles may call the method, besides the user, who may call any.
	Roles []Role
}

// Specs holds every method and event by name.
var Specs = map[string]Spec{}

func method[P, R any](name string, roles ...Role) Method[P, R] {
	name = "lanehand/" + name
	Specs[name] = Spec{Name: name, Params: reflect.TypeFor[P](), Result: reflect.TypeFor[R](), Roles: roles}
	return Method[P, R]{name}
}

func event[P any](name string) Event[P] {
	name = "lanehand/" + name
	Specs[name] = Spec{Name: name, Params: reflect.TypeFor[P]()}
	return Event[P]{name}
}
