//! Claude Code's `stream-json`.

use super::{Exchange, Trouble, lines::Lines};
use crate::child::feed;
use crate::engine::{anthropic::usage, items, words};
use serde_json::{Value, json};

pub async fn converse(exchange: Exchange<'_>) -> Result<String, Trouble> {
    let Exchange { launch, session, prompt, draft, .. } = &exchange;
    let (mut lines, stdin) = Lines::start(&launch.clone().with(session.id.iter().map(|id| format!("--resume={id}"))))?;
    // `client_composed` keeps it from reading the file that an `@path` in the text names.
    let message = json!({"type": "user", "client_composed": true, "message": {"role": "user", "content": session.message(prompt)}});
    feed(stdin, format!("{message}\n"));

    let mut result = None;
    while let Some(event) = lines.next().await? {
        // A subagent's events name the call that started it.
        let is_own = event["parent_tool_use_id"].is_null();
        match (words(&event["type"]), words(&event["subtype"])) {
            ("system", "init") => draft.set_model(words(&event["model"])),
            ("system", "api_retry") if event["error_status"] == 401 => {
                return Err(exchange.reported("its key was refused"));
            }
            ("stream_event", _) if is_own && event["event"]["type"] == "message_start" => draft.clear(),
            ("stream_event", _) if is_own => lines.show(draft, words(&event["event"]["delta"]["text"]))?,
            ("assistant", _) => {
                let calls = items(&event["message"]["content"]).filter(|block| block["type"] == "tool_use");
                calls.for_each(|call| draft.show_activity(&activity(call)));
            }
            ("result", _) => {
                draft.set_usage(usage(&event["usage"]));
                result = Some(event);
            }
            _ => {}
        }
    }
    let exit = lines.exit().await;
    let result = result.ok_or_else(|| exit.explain())?;
    let said = items(&result["errors"]).chain([&result["result"]]).map(words).collect::<Vec<_>>().join(" ");
    match result["is_error"] == true {
        true if said.contains("No conversation found") => Err(Trouble::SessionLost),
        true => Err(exchange.reported(&said)),
        false => {
            exchange.session.id = result["session_id"].as_str().map(str::to_owned);
            Ok(said)
        }
    }
}

fn activity(call: &Value) -> String {
    let subject =
        ["command", "file_path", "pattern", "url", "description"].iter().find_map(|key| call["input"][key].as_str());
    format!("{} {}", words(&call["name"]), subject.unwrap_or_default())
}
