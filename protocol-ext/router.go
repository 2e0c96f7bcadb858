package ext

import (
	"context"
	"slices"
)

// Router holds the implementation of each method. Every call passes its check of the caller's role.
type Router map[string]func(ctx context.Context, params []byte) (any, error)

// Handle sets the implementation of m.
func Handle[P, R any](router Router, m Method[P, R], handler func(context.Context, P) (R, error)) {
	router[m.Name] = func(ctx context.Context, raw []byte) (any, error) {
		var params P
		if len(raw) > 0 {
			if err := Unmarshal(raw, &params); err != nil {
				return nil, Errorf(Invalid, "bad parameters for %s: %v", m.Name, err)
			}
		}
		return handler(ctx, params)
	}
}

// Serve runs a method for the caller in ctx.
func (r Router) Serve(ctx context.Context, name string, params []byte) (any, error) {
	handler, ok := r[name]
	if !ok {
		return nil, Errorf(UnknownMethod, "there is no method %s", name)
	}
	if role := CallerOf(ctx).Role; !role.reaches(Specs[name].Roles) {
		return nil, Errorf(Forbidden, "only the user can do this (%s), not an agent or a command that it runs", name)
	}
	return handler(ctx, params)
}

// Call makes the router a Client for code inside the daemon.
func (r Router) Call(ctx context.Context, name string, params, result any) error {
	raw, err := Marshal(params)
	if err != nil {
		return err
	}
	value, err := r.Serve(ctx, name, raw)
	if err != nil {
		return err
	}
	if raw, err = Marshal(value); err != nil {
		return err
	}
	return Unmarshal(raw, result)
}

func (r Role) reaches(roles []Role) bool {
	return r == RoleUser || slices.Contains(roles, r) || r == RoleManager && slices.Contains(roles, RoleAgent)
}
