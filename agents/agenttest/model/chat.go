package model

import (
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"
)

func readChat(body gjson.Result) (c conversation) {
	c.addTools(body.Get("tools.#.function.name"))
	for _, message := range body.Get("messages").Array() {
		if message.Get("role").Str == "tool" {
			c.addResult(message.Get("content"))
		}
		c.addText(message.Get("role").Str, message.Get("content"))
		for _, name := range message.Get("tool_calls.#.function.name").Array() {
			c.add(toolCall, name.Str)
		}
	}
	return c
}

func writeChat(w http.ResponseWriter, body gjson.Result, a answer) {
	message, stop := object{"role": "assistant", "content": a.text}, "stop"
	var calls []object
	for i, call := range a.calls {
		calls = append(calls, object{"index": i, "id": a.callID(i), "type": "function", "function": object{"name": call.name, "arguments": call.input}})
		message["tool_calls"], stop = calls, "tool_calls"
	}
	reply := func(kind string, choice object) object {
		return object{"id": "chat_" + a.id, "object": kind, "created": 1, "model": body.Get("model").Str, "choices": []object{choice}}
	}
	usage := object{
		"prompt_tokens": a.tokens, "completion_tokens": OutputTokens, "total_tokens": a.tokens + OutputTokens,
		"prompt_tokens_details": object{"cached_tokens": CachedTokens},
	}
	if !body.Get("stream").Bool() {
		whole := reply("chat.completion", object{"index": 0, "message": message, "finish_reason": stop})
		whole["usage"] = usage
		writeJSON(w, whole)
		return
	}
	last := reply("chat.completion.chunk", object{"index": 0, "delta": object{}, "finish_reason": stop})
	last["usage"] = usage
	writeEvents(w, reply("chat.completion.chunk", object{"index": 0, "delta": message}), last)
	fmt.Fprint(w, "data: [DONE]\n\n")
}
