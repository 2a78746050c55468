//! Puts a reply together from its chunks, reading only the fields that it needs.

use super::reasoning::AnswerFilter;
use crate::engine::endpoint::{ENDLESS, Fault, Payload, Payloads, REPLY_BYTES, Stop, TOOL_CALLS};
use crate::engine::{Draft, Reply, ToolCall, count, items};
use pergola_wire::{build, spending::Usage};
use serde_json::Value;

#[derive(Default)]
struct Assembly {
    answer: AnswerFilter,
    /// Each call, with the `index` that its pieces carry.
    calls: Vec<(Option<u64>, ToolCall)>,
    bytes: usize,
    has_choices: bool,
    has_reasoning: bool,
    finish_reason: Option<String>,
}

pub async fn read(mut payloads: Payloads, draft: &Draft) -> Result<Reply, Fault> {
    let mut assembly = Assembly::default();
    loop {
        match payloads.next().await {
            Ok(Some(Payload::Json(chunk))) => assembly.add(&chunk, draft)?,
            Ok(Some(Payload::Done)) => break,
            // Some servers say that they have finished and then hang up.
            _ if assembly.finish_reason.is_some() => break,
            Ok(None) if assembly.has_choices => return Err(Fault::Link("the reply broke off".into())),
            Ok(None) => break,
            Err(fault) => return Err(fault),
        }
    }
    assembly.finish()
}

impl Assembly {
    fn add(&mut self, chunk: &Value, draft: &Draft) -> Result<(), Fault> {
        if !chunk["error"].is_null() || chunk["object"] == "error" {
            return Err(Fault::from_body(None, chunk, None));
        }
        let usage = &chunk["usage"];
        if count(&usage["prompt_tokens"]) > 0 {
            draft.set_usage(build!(Usage {
                input_tokens: count(&usage["prompt_tokens"]),
                cache_read_tokens: count(&usage["prompt_tokens_details"]["cached_tokens"]),
                output_tokens: count(&usage["completion_tokens"]),
            }));
        }
        let Some(choice) = chunk["choices"].get(0) else { return Ok(()) };
        self.has_choices = true;
        let is_whole = !choice["delta"].is_object() && choice["message"].is_object();
        let delta = &choice[if is_whole { "message" } else { "delta" }];

        let parts = items(&delta["content"]).filter(|part| part["type"] == "text");
        let texts = parts.map(|part| &part["text"]).chain([&delta["content"], &delta["refusal"]]);
        for text in texts.filter_map(Value::as_str) {
            self.bytes += text.len();
            self.answer.push(text, draft);
        }
        let reasoning = ["reasoning_content", "reasoning"].map(|key| delta[key].as_str().map_or(0, str::len));
        self.has_reasoning |= reasoning != [0, 0];
        self.bytes += reasoning.iter().sum::<usize>();
        for piece in items(&delta["tool_calls"]) {
            self.add_call(piece);
        }
        let reason =
            choice["finish_reason"].as_str().filter(|reason| !reason.is_empty()).or(is_whole.then_some("stop"));
        self.finish_reason = reason.map(str::to_owned).or(self.finish_reason.take());
        if self.bytes > REPLY_BYTES || self.calls.len() > TOOL_CALLS {
            return Err(ENDLESS);
        }
        Ok(())
    }

    /// Servers differ: some leave out the index, some give every call index 0, some leave out the id.
    fn add_call(&mut self, piece: &Value) {
        fn text(value: &Value) -> Option<&str> {
            value.as_str().filter(|text| !text.is_empty())
        }
        let (index, id, name) = (piece["index"].as_u64(), text(&piece["id"]), text(&piece["function"]["name"]));
        let continues = |(own_index, call): &(Option<u64>, ToolCall)| match (index, id) {
            (_, Some(id)) => (index.is_none() || *own_index == index) && (call.id == id || call.id.is_empty()),
            (Some(_), None) => *own_index == index,
            (None, None) => name.is_none(),
        };
        let place = self.calls.iter().rposition(continues).unwrap_or_else(|| {
            self.calls.push((index, ToolCall::default()));
            self.calls.len() - 1
        });
        let call = &mut self.calls[place].1;
        call.id = id.unwrap_or(&call.id).to_owned();
        call.name = name.unwrap_or(&call.name).to_owned();
        let arguments = match &piece["function"]["arguments"] {
            Value::String(text) => text.clone(),
            Value::Null => String::new(),
            object => object.to_string(),
        };
        self.bytes += arguments.len();
        call.arguments.push_str(&arguments);
    }

    fn finish(self) -> Result<Reply, Fault> {
        let only_thought = self.has_reasoning || self.answer.has_reasoning();
        let mut reply = Reply::text(self.answer.finish());
        for (_, mut call) in self.calls {
            if call.id.is_empty() {
                call.id = format!("call_{}", uuid::Uuid::new_v4().simple());
            }
            reply.tool_calls.push(call);
        }
        match self.finish_reason.as_deref() {
            _ if !self.has_choices => Err(Fault::Unusable("the answer is not a chat completion; check the base URL")),
            Some("error") => Err(Fault::Link("the reply ended in an error".into())),
            Some("length") => Stop::OutOfTokens.judge(reply),
            Some("content_filter") => Stop::Withheld.judge(reply),
            _ if only_thought => Stop::OnlyReasoned.judge(reply),
            _ => Stop::Finished.judge(reply),
        }
    }
}
