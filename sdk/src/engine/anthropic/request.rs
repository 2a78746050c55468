//! A prompt as a request body.

use crate::engine::endpoint::Endpoint;
use crate::engine::{Entry, Image, Prompt, Reply};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Map, Value, json};
use std::hash::{DefaultHasher, Hash, Hasher};

/// The API requires a limit, and reasoning counts against it.
const DEFAULT_MAX_TOKENS: u32 = 16_000;

/// The body, and a fingerprint of its prompt.
///
/// Reasoning is signed together with the prompt that led to it, and is refused after any other. Notes and context
/// can change between steps, so it is sent back only where the fingerprint still fits.
pub fn body(endpoint: &Endpoint, model: &str, prompt: &Prompt) -> (Value, Value) {
    let mut so_far = DefaultHasher::new();
    (&prompt.system, prompt.images.len()).hash(&mut so_far);
    let question = prompt.entries.iter().rposition(|entry| matches!(entry, Entry::User(_)));
    let mut messages: Vec<(&str, Vec<Value>)> = Vec::new();
    for (place, entry) in prompt.entries.iter().enumerate() {
        let (role, mut blocks) = match entry {
            Entry::User(said) => ("user", vec![text(said)]),
            Entry::Assistant(reply) => ("assistant", step(reply, &so_far.finish().into())),
            Entry::ToolResult(result) => {
                ("user", vec![json!({"type": "tool_result", "tool_use_id": result.call_id, "content": result.content})])
            }
        };
        blocks.hash(&mut so_far);
        if Some(place) == question {
            blocks.splice(..0, prompt.images.iter().map(image));
        }
        match messages.last_mut() {
            Some((last, content)) if *last == role => content.append(&mut blocks),
            _ => messages.push((role, blocks)),
        }
    }
    let mut body = json!({
        "model": model,
        "max_tokens": endpoint.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS),
        "messages": messages.into_iter().map(|(role, content)| json!({"role": role, "content": content})).collect::<Value>(),
        "stream": true,
        // Caches the whole prompt, which the next turn begins with.
        "cache_control": {"type": "ephemeral"},
    });
    if !prompt.system.is_empty() {
        body["system"] = prompt.system.as_str().into();
    }
    if !prompt.tools.is_empty() {
        let tools = prompt.tools.iter();
        body["tools"] = tools
            .map(|tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.parameters}))
            .collect();
    }
    if let Some(temperature) = endpoint.temperature {
        body["temperature"] = temperature.into();
    }
    (body, so_far.finish().into())
}

fn step(reply: &Reply, fingerprint: &Value) -> Vec<Value> {
    if let Some((_, as_written)) =
        reply.opaque.split_first().filter(|(own, blocks)| *own == fingerprint && !blocks.is_empty())
    {
        return as_written.to_vec();
    }
    let calls = reply.tool_calls.iter().map(|call| {
        let input: Map<String, Value> = serde_json::from_str(&call.arguments).unwrap_or_default();
        json!({"type": "tool_use", "id": call.id, "name": call.name, "input": input})
    });
    (!reply.text.trim().is_empty()).then(|| text(&reply.text)).into_iter().chain(calls).collect()
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn image(image: &Image) -> Value {
    let source =
        json!({"type": "base64", "media_type": image.media_type, "data": BASE64_STANDARD.encode(&image.bytes)});
    json!({"type": "image", "source": source})
}
