package model

import (
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

func readResponses(body gjson.Result) (c conversation) {
	c.addTools(body.Get("tools.#.name"))
	for _, entry := range body.Get("input").Array() {
		switch kind := entry.Get("type").Str; {
		case strings.HasSuffix(kind, "_call"):
			c.add(toolCall, entry.Get("name").Str)
		case strings.HasSuffix(kind, "_output"):
			c.addResult(entry.Get("output"))
		default:
			c.addText(entry.Get("role").Str, entry.Get("content"))
		}
	}
	return c
}

func writeResponses(w http.ResponseWriter, _ gjson.Result, a answer) {
	writeEvents(w, object{"type": "response.created", "response": object{"id": "resp_" + a.id}})
	if a.text != "" {
		message := func(content ...object) object {
			return object{"type": "message", "id": "msg_" + a.id, "role": "assistant", "content": append([]object{}, content...)}
		}
		writeEvents(w,
			object{"type": "response.output_item.added", "item": message()},
			object{"type": "response.output_text.delta", "item_id": "msg_" + a.id, "delta": a.text},
			object{"type": "response.output_item.done", "item": message(object{"type": "output_text", "text": a.text})})
	}
	for i, call := range a.calls {
		item := object{"type": "function_call", "call_id": a.callID(i), "name": call.name, "arguments": call.input}
		if input := gjson.Parse(call.input); input.Type == gjson.String {
			item = object{"type": "custom_tool_call", "call_id": a.callID(i), "name": call.name, "input": input.Str}
		}
		if namespace, name, ok := strings.Cut(call.name, "/"); ok {
			item["namespace"], item["name"] = namespace, name
		}
		writeEvents(w, object{"type": "response.output_item.done", "item": item})
	}
	writeEvents(w, object{"type": "response.completed", "response": object{"id": "resp_" + a.id, "usage": object{
		"input_tokens": a.tokens, "output_tokens": OutputTokens, "total_tokens": a.tokens + OutputTokens,
		"input_tokens_details": object{"cached_tokens": CachedTokens},
	}}})
}
