package model

import (
	"encoding/json"
	"net/http"

	"github.com/tidwall/gjson"
)

func readMessages(body gjson.Result) (c conversation) {
	c.addTools(body.Get("tools.#.name"))
	for _, message := range body.Get("messages").Array() {
		for _, part := range message.Get("content").Array() {
			switch part.Get("type").Str {
			case "tool_use":
				c.add(toolCall, part.Get("name").Str)
			case "tool_result":
				c.addResult(part.Get("content"))
			default:
				c.addText(message.Get("role").Str, part)
			}
		}
	}
	return c
}

func writeMessages(w http.ResponseWriter, body gjson.Result, a answer) {
	usage := object{"input_tokens": a.tokens - CachedTokens, "cache_read_input_tokens": CachedTokens, "output_tokens": OutputTokens}
	message := object{"id": "msg_" + a.id, "type": "message", "role": "assistant", "model": body.Get("model").Str, "content": []object{}, "usage": usage}
	stop := "end_turn"
	var whole, events []object
	add := func(block, empty, delta object) {
		events = append(events,
			object{"type": "content_block_start", "index": len(whole), "content_block": empty},
			object{"type": "content_block_delta", "index": len(whole), "delta": delta},
			object{"type": "content_block_stop", "index": len(whole)})
		whole = append(whole, block)
	}
	if a.text != "" {
		add(object{"type": "text", "text": a.text}, object{"type": "text", "text": ""}, object{"type": "text_delta", "text": a.text})
	}
	for i, call := range a.calls {
		stop = "tool_use"
		use := func(input string) object {
			return object{"type": "tool_use", "id": a.callID(i), "name": call.name, "input": json.RawMessage(input)}
		}
		add(use(call.input), use("{}"), object{"type": "input_json_delta", "partial_json": call.input})
	}
	if !body.Get("stream").Bool() {
		message["content"], message["stop_reason"] = whole, stop
		writeJSON(w, message)
		return
	}
	writeEvents(w, object{"type": "message_start", "message": message})
	writeEvents(w, events...)
	writeEvents(w, object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage}, object{"type": "message_stop"})
}
