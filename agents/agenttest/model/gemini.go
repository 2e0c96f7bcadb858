package model

import (
	"encoding/json"
	"net/http"

	"github.com/tidwall/gjson"
)

func readGemini(body gjson.Result) (c conversation) {
	c.addTools(body.Get("tools.0.functionDeclarations.#.name"))
	for _, message := range body.Get("contents").Array() {
		for _, part := range message.Get("parts").Array() {
			switch response := part.Get("functionResponse.response"); {
			case part.Get("functionCall").Exists():
				c.add(toolCall, part.Get("functionCall.name").Str)
			case response.Exists():
				c.add(toolResult, response.Get("output").Str+response.Get("error").Str)
			default:
				c.addText(message.Get("role").Str, part)
			}
		}
	}
	return c
}

func streamGemini(w http.ResponseWriter, _ gjson.Result, a answer) { writeEvents(w, geminiReply(a)) }

func writeGemini(w http.ResponseWriter, _ gjson.Result, a answer) { writeJSON(w, geminiReply(a)) }

func geminiReply(a answer) object {
	var parts []object
	if a.text != "" {
		parts = append(parts, object{"text": a.text})
	}
	for _, call := range a.calls {
		parts = append(parts, object{"functionCall": object{"name": call.name, "args": json.RawMessage(call.input)}})
	}
	return object{
		"candidates": []object{{"index": 0, "finishReason": "STOP", "content": object{"role": "model", "parts": parts}}},
		"usageMetadata": object{
			"promptTokenCount": a.tokens, "cachedContentTokenCount": CachedTokens,
			"candidatesTokenCount": OutputTokens, "totalTokenCount": a.tokens + OutputTokens,
		},
	}
}
