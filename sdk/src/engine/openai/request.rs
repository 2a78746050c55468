//! A prompt as a request body. It holds only what every server accepts.

use super::{OpenAi, is_openai};
use crate::engine::{Entry, Prompt};
use serde_json::{Value, json};

pub fn body(engine: &OpenAi, model: &str, prompt: &Prompt) -> Value {
    let system = (!prompt.system.is_empty()).then(|| json!({"role": "system", "content": prompt.system}));
    let messages: Vec<_> = system.into_iter().chain(prompt.entries.iter().map(message)).collect();
    let mut body = json!({"model": model, "messages": messages, "stream": true});
    if !prompt.tools.is_empty() {
        let tools = prompt.tools.iter().map(|tool| {
            let function = json!({"name": tool.name, "description": tool.description, "parameters": tool.parameters});
            json!({"type": "function", "function": function})
        });
        body["tools"] = tools.collect();
    }
    if let Some(tokens) = engine.max_tokens {
        // OpenAI's reasoning models refuse the old name, which is the one that other servers are sure to know.
        body[if is_openai(&engine.base_url) { "max_completion_tokens" } else { "max_tokens" }] = tokens.into();
    }
    if let Some(temperature) = engine.temperature {
        body["temperature"] = temperature.into();
    }
    body
}

fn message(entry: &Entry) -> Value {
    match entry {
        Entry::User(text) => json!({"role": "user", "content": text}),
        Entry::Assistant(reply) if reply.tool_calls.is_empty() => json!({"role": "assistant", "content": reply.text}),
        Entry::Assistant(reply) => {
            let calls = reply.tool_calls.iter().map(|call| {
                // A server that renders a chat template parses these, and fails on what its own model got wrong.
                let is_json = serde_json::from_str::<Value>(&call.arguments).is_ok();
                let function = json!({"name": call.name, "arguments": if is_json { &call.arguments } else { "{}" }});
                json!({"id": call.id, "type": "function", "function": function})
            });
            json!({"role": "assistant", "content": reply.text, "tool_calls": calls.collect::<Value>()})
        }
        Entry::ToolResult(result) => json!({"role": "tool", "tool_call_id": result.call_id, "content": result.content}),
    }
}
