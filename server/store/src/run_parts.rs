//! The large values in a run's stored state. Each has a row of its own, so that a commit writes only what it changed.
//!
//! No earlier version of a value is kept, so text that leaves the state leaves the store in the same commit.

use super::Result;
use super::sql::{self, Connection};
use crate::digest;
use pergola_wire::RunId;
use serde::de::Error;
use serde_json::{Map, Value, json};
use std::collections::HashMap;

/// A value that is larger than this, without the parts inside it, is a part.
const PART_BYTES: usize = 2048;
/// About what a number, a flag or null takes.
const SCALAR_BYTES: usize = 8;

/// Takes the parts out of `state`, and leaves null in their places.
pub(super) fn split(state: &mut Value) -> Vec<String> {
    let mut parts = Vec::new();
    split_inside(state, "", &mut parts);
    parts
}

/// Returns the size of what is left.
fn split_inside(value: &mut Value, path: &str, parts: &mut Vec<String>) -> usize {
    let inner: Vec<_> = match value {
        Value::Array(items) => items.iter_mut().enumerate().map(|(place, item)| (place.to_string(), item)).collect(),
        Value::Object(fields) => {
            fields.iter_mut().map(|(key, field)| (key.replace('~', "~0").replace('/', "~1"), field)).collect()
        }
        Value::String(text) => return text.len(),
        Value::Null | Value::Bool(_) | Value::Number(_) => return SCALAR_BYTES,
    };
    let mut left = 0;
    for (key, value) in inner {
        let path = format!("{path}/{key}");
        let mut size = split_inside(value, &path, parts);
        if size > PART_BYTES {
            parts.push(format!("{}:{}", json!(path), value.take()));
            size = SCALAR_BYTES;
        }
        left += key.len() + size;
    }
    left
}

/// Undoes [`split`]. `parts` are joined by commas, in any order.
pub(super) fn join(state: &str, parts: &str) -> serde_json::Result<Value> {
    let mut state: Value = serde_json::from_str(state)?;
    let parts: Map<String, Value> = serde_json::from_str(&format!("{{{parts}}}"))?;
    let mut parts = Vec::from_iter(parts);
    // A part comes before those inside it.
    parts.sort_by_key(|(path, _)| path.len());
    for (path, value) in parts {
        let missing = || serde_json::Error::custom(format!("it has no place for {path}"));
        *state.pointer_mut(&path).ok_or_else(missing)? = value;
    }
    Ok(state)
}

/// Makes these the run's parts.
pub(super) async fn replace(tx: &mut Connection, run: &RunId, parts: Vec<String>) -> Result<()> {
    let mut new: HashMap<_, _> = parts.into_iter().map(|part| (digest(&part), part)).collect();
    let stored = sql::query_scalar::<String>("SELECT digest FROM run_parts WHERE run_id = $1");
    for digest in stored.bind(run.as_str()).fetch_all(&mut *tx).await? {
        if new.remove(&digest).is_none() {
            let delete = sql::query("DELETE FROM run_parts WHERE run_id = $1 AND digest = $2");
            delete.bind(run.as_str()).bind(&digest).execute(&mut *tx).await?;
        }
    }
    for (digest, part) in &new {
        let insert = sql::query("INSERT INTO run_parts (run_id, digest, part) VALUES ($1, $2, $3)");
        insert.bind(run.as_str()).bind(digest).bind(part).execute(&mut *tx).await?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn state(messages: u32, answer: &str) -> Value {
        let thread = |number| json!({"name": format!("thread {number}"), "members": vec!["m".repeat(36); 64]});
        json!({"run": {"messages": messages, "threads": Vec::from_iter((0..100).map(thread))}, "a/~b": [answer]})
    }

    #[test]
    fn the_parts_make_up_the_state_in_any_order() {
        let whole = state(1, &"long ".repeat(1000));
        let mut rest = whole.clone();
        let mut parts = split(&mut rest);
        assert!(rest.to_string().len() < PART_BYTES);
        assert_eq!(join(&rest.to_string(), &parts.join(",")).unwrap(), whole);
        parts.reverse();
        assert_eq!(join(&rest.to_string(), &parts.join(",")).unwrap(), whole);
        assert_eq!(join(&whole.to_string(), "").unwrap(), whole);
    }

    #[test]
    fn a_change_leaves_the_other_parts_as_they_were() {
        let before = split(&mut state(1, "short"));
        let mut changed = split(&mut state(2, &"long ".repeat(1000)));
        changed.retain(|part| !before.contains(part));
        assert_eq!(changed, [format!(r#""/a~1~0b/0":"{}""#, "long ".repeat(1000))]);
    }
}
