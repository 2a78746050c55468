//! The body of a post to a Slack incoming webhook, as Markdown.

use crate::error::{ApiError, ApiResult};
use percent_encoding::percent_decode_str;
use serde_json::Value;

/// Senders are careless of the content type, so the body alone says whether it is JSON or a form.
pub fn text(body: &[u8]) -> ApiResult<String> {
    let shape = r#"send UTF-8 JSON such as {"text": "Hello"}"#;
    let body = str::from_utf8(body).unwrap_or_default().trim_start_matches('\u{feff}');
    let form = || {
        let payload = body.split('&').find_map(|field| field.strip_prefix("payload="))?;
        // `curl -d payload=…` encodes nothing.
        let raw = body.strip_prefix("payload=").and_then(|raw| serde_json::from_str(raw).ok());
        raw.or_else(|| serde_json::from_str(&percent_decode_str(&payload.replace('+', " ")).decode_utf8().ok()?).ok())
    };
    let payload: Option<Value> = serde_json::from_str(body).ok().or_else(form);
    let payload = payload.ok_or_else(|| ApiError::invalid(format!("The body cannot be read; {shape}")))?;
    let mut parts = Vec::from_iter(payload["text"].as_str().filter(|text| !text.trim().is_empty()));
    if parts.is_empty() {
        gather(&payload["blocks"], &mut parts);
        gather(&payload["attachments"], &mut parts);
    }
    if parts.is_empty() {
        return Err(ApiError::invalid(format!("The body has no text; {shape}")));
    }
    Ok(markdown(&parts.join("\n")))
}

fn gather<'a>(value: &'a Value, parts: &mut Vec<&'a str>) {
    match value {
        Value::String(text) if !text.trim().is_empty() => parts.push(text),
        Value::Array(items) => items.iter().for_each(|item| gather(item, parts)),
        Value::Object(_) => {
            let known = parts.len();
            for key in ["pretext", "title", "text", "value", "fields", "elements", "blocks"] {
                gather(&value[key], parts);
            }
            if parts.len() == known {
                gather(&value["fallback"], parts);
            }
        }
        _ => {}
    }
}

/// Slack writes links as `<url|label>`, and escapes `&`, `<` and `>` elsewhere.
fn markdown(text: &str) -> String {
    let mut pieces = text.split('<');
    let mut written = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let link = piece.split_once('>').filter(|_| piece.starts_with("http://") || piece.starts_with("https://"));
        written += &match link.map(|(link, rest)| (link.split_once('|'), link, rest)) {
            Some((Some((url, label)), _, rest)) => {
                format!("[{}](<{url}>){rest}", label.replace('[', "\\[").replace(']', "\\]"))
            }
            _ => format!("<{piece}"),
        };
    }
    written.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

#[test]
fn bodies_are_read_as_senders_write_them() {
    for (body, expected) in [
        (r#"{"text": "a &lt; b &amp;lt; <https://ci.example/1|[1]>"}"#, r"a < b &lt; [\[1\]](<https://ci.example/1>)"),
        ("payload=%7B%22text%22%3A%22a+%2B+b%22%7D", "a + b"),
        (r#"payload={"text": "a + b & c"}"#, "a + b & c"),
        (r#"{"blocks": [{"type": "section", "text": {"type": "mrkdwn", "text": "Up"}}]}"#, "Up"),
        (r#"{"attachments": [{"title": "Down", "text": "db", "fallback": "x"}, {"fallback": "y"}]}"#, "Down\ndb\ny"),
    ] {
        assert_eq!(text(body.as_bytes()).unwrap(), expected);
    }
}
