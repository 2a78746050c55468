//! A prompt as a request body.

use super::{OPENAI, OpenAi};
use crate::engine::{Entry, Image, Prompt};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use std::sync::atomic::Ordering::Relaxed;

pub fn body(engine: &OpenAi, model: &str, prompt: &Prompt) -> Value {
    let system = (!prompt.system.is_empty()).then(|| json!({"role": "system", "content": prompt.system}));
    let mut messages: Vec<_> = system.into_iter().chain(prompt.entries.iter().map(message)).collect();
    if let Some(last) =
        messages.iter_mut().rfind(|message| message["role"] == "user").filter(|_| !prompt.images.is_empty())
    {
        let text = last["content"].as_str().unwrap_or_default();
        last["content"] =
            [json!({"type": "text", "text": text})].into_iter().chain(prompt.images.iter().map(image)).collect();
    }
    let mut body = json!({"model": model, "messages": messages, "stream": true});
    if engine.asks_for_usage.load(Relaxed) {
        body["stream_options"] = json!({"include_usage": true});
    }
    if !prompt.tools.is_empty() && engine.offers_tools.load(Relaxed) {
        let tools = prompt.tools.iter().map(|tool| {
            let function = json!({"name": tool.name, "description": tool.description, "parameters": tool.parameters});
            json!({"type": "function", "function": function})
        });
        body["tools"] = tools.collect();
    }
    if let Some(tokens) = engine.endpoint.max_tokens {
        // OpenAI's reasoning models refuse the old name, which is the one that other servers are sure to know.
        body[if engine.endpoint.is_run_by(&OPENAI) { "max_completion_tokens" } else { "max_tokens" }] = tokens.into();
    }
    if let Some(temperature) = engine.endpoint.temperature {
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

fn image(image: &Image) -> Value {
    let url = format!("data:{};base64,{}", image.media_type, BASE64_STANDARD.encode(&image.bytes));
    json!({"type": "image_url", "image_url": {"url": url}})
}
