package toolbox

import (
	"context"
	"maps"
	"strings"

	ext "lanehand/protocol-ext"
	"lanehand/server/internal/conversation/upstream"
)

// Picker describes every group as it is now.
func (b *Box) Picker(s Selection) (shown []ext.ToolGroup) {
	for _, g := range b.groups(s) {
		toggle := ext.GroupEnable
		if g.Enabled {
			toggle = ext.GroupDisable
		}
		g.Actions = append([]ext.GroupAction{toggle}, g.Actions...)
		for _, tool := range g.tools {
			summary, _, _ := strings.Cut(strings.TrimSpace(tool.Description), "\n")
			g.Tools = append(g.Tools, ext.ToolInfo{ID: tool.Name, Description: summary, Enabled: g.Enabled && s.picked(tool.Name, true)})
		}
		shown = append(shown, g.ToolGroup)
	}
	return shown
}

// Settle returns once no enabled server is still connecting.
func (b *Box) Settle(ctx context.Context, s Selection) { b.settled(ctx, s, upstream.StartLimit) }

// Pick returns the picks after the user has switched a group or a tool on or off.
func (b *Box) Pick(s Selection, id string, action ext.GroupAction) (map[string]bool, error) {
	picks, on := map[string]bool{}, action == ext.GroupEnable
	maps.Copy(picks, s.Picks)
	var known []string
	for _, g := range b.groups(s) {
		known = append(known, g.ID)
		found := g.ID == id
		for _, tool := range g.tools {
			found = found || tool.Name == id
		}
		if !found {
			continue
		}
		for _, tool := range g.tools {
			if g.ID == id && on && g.Enabled {
				// Enabling what is on already is the way to get all of its tools back.
				delete(picks, tool.Name)
			} else if g.ID != id && on && !g.Enabled {
				// One tool of a disabled group brings no others with it.
				picks[g.ID], picks[tool.Name] = true, false
			}
		}
		picks[id] = on
		return picks, nil
	}
	return nil, ext.Errorf(ext.NotFound, "there is no tool or group %q; the groups are: %s", id, strings.Join(known, ", "))
}
