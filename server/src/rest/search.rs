//! Finding messages: people's search, and agents' recall.

use super::extract::Query;
use super::messages::{end_of_page, page_size};
use super::pages;
use crate::app::App;
use crate::auth::Caller;
use crate::error::{ApiError, ApiResult};
use axum::extract::{Path, State};
use axum::response::Response;
use pergola_core::access::Permission;
use pergola_store::Filter;
use pergola_wire::rest::{ContextQuery, RecallQuery, SearchQuery};
use pergola_wire::{Message, RoomId, limits};
use std::collections::HashSet;

/// Find messages and files in the caller's rooms.
///
/// First come the messages that hold the text as typed, newest first, and then those that hold all its words, best
/// first. For people only: an agent's search would reach past the context flags and the chain limit.
#[utoipa::path(get, path = "/search", params(SearchQuery), responses((status = 200, body = Vec<Message>)))]
pub async fn search(State(app): State<App>, caller: Caller, Query(query): Query<SearchQuery>) -> ApiResult<Response> {
    caller.require_person()?;
    let text = require_text(&query.q)?;
    let offset = query.offset.unwrap_or(0);
    if offset > limits::SEARCH_OFFSET {
        return Err(ApiError::malformed(["query", "offset"], "offset is at most 2,000; narrow the search with until"));
    }
    let chosen = match &query.room {
        Some(room) => Some(app.require(&caller, room, Permission::Read).await?.room.id),
        None => None,
    };
    let rooms = rooms_to_search(&app, &caller, chosen).await?;
    let sender = query.sender.as_deref().map(|name| name.trim().trim_start_matches('@').to_owned());
    let sender = sender.filter(|name| !name.is_empty());
    let filter = Filter { rooms, sender, since: query.since, until: query.until, ..Filter::default() };
    let _turn = app.limits.searches.acquire().await;
    let found = app.store.search(&filter, text, (offset + page_size(query.limit)?) as usize).await?;
    pages::respond(&app, found.into_iter().skip(offset as usize).collect(), |_| true).await
}

/// The messages of one room that best match a question, best first, by their text, their neighbours' or their files'.
#[utoipa::path(get, path = "/rooms/{room}/recall", params(RecallQuery), responses((status = 200, body = Vec<Message>)))]
pub async fn recall(
    State(app): State<App>,
    caller: Caller,
    Path(room): Path<String>,
    Query(query): Query<RecallQuery>,
) -> ApiResult<Response> {
    let record = app.require(&caller, &room, Permission::Read).await?;
    let limit = page_size(query.limit)? as usize;
    let viewer = app.viewer(&caller, &record).await?;
    let before = end_of_page(&record, &caller, query.before_seq);
    let _turn = app.limits.searches.acquire().await;
    let recalled = app.store.recall(&record.room.id, &viewer, require_text(&query.q)?, before).await?;
    let mut seen = HashSet::new();
    let items = recalled.matches.iter().map(|found| &recalled.items[found.index]);
    let best = items.filter(|item| seen.insert(item.message.seq)).take(limit).map(|item| item.listed()).collect();
    pages::respond(&app, best, move |message| viewer.sees(message)).await
}

/// The latest messages of one room, as far as the context flags and the chain limit allow the caller. In ascending order.
#[utoipa::path(get, path = "/rooms/{room}/context", params(ContextQuery), responses((status = 200, body = Vec<Message>)))]
pub async fn context(
    State(app): State<App>,
    caller: Caller,
    Path(room): Path<String>,
    Query(query): Query<ContextQuery>,
) -> ApiResult<Response> {
    let record = app.require(&caller, &room, Permission::Read).await?;
    let limit = page_size(query.limit)?;
    let viewer = app.viewer(&caller, &record).await?;
    let before = end_of_page(&record, &caller, query.before_seq);
    let _turn = app.limits.searches.acquire().await;
    let mut listed = match query.q.as_deref().unwrap_or_default().trim() {
        "" => app.store.latest_seen(&record.room.id, &viewer, before, limit).await?,
        text => {
            let filter = Filter {
                rooms: vec![record.room.id],
                before: Some(before),
                viewer: viewer.clone(),
                ..Filter::default()
            };
            app.store.find_phrase(&filter, text, limit as usize).await?
        }
    };
    listed.reverse();
    pages::respond(&app, listed, move |message| viewer.sees(message)).await
}

/// The chosen room, which the caller may read, or else all of the caller's.
pub(super) async fn rooms_to_search(app: &App, caller: &Caller, chosen: Option<RoomId>) -> ApiResult<Vec<RoomId>> {
    Ok(match chosen {
        Some(room) => vec![room],
        None => app.store.memberships(&caller.account.id).await?.into_iter().map(|(room, _)| room).collect(),
    })
}

fn require_text(q: &str) -> ApiResult<&str> {
    let empty = || ApiError::malformed(["query", "q"], "q is empty; give the text to find");
    Some(q.trim()).filter(|text| !text.is_empty()).ok_or_else(empty)
}
