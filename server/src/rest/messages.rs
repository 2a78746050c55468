//! History, posting and search.

use super::extract::{Body, Query};
use super::{Created, created};
use crate::app::App;
use crate::auth::Caller;
use crate::error::{ApiError, ApiResult};
use crate::room::Action;
use crate::store::Page;
use axum::Json;
use axum::extract::{Path, State};
use pergola_core::access::Permission;
use pergola_wire::rest::{HistoryQuery, SearchQuery};
use pergola_wire::{Message, Outgoing, Seq, limits};

const DEFAULT_PAGE: u32 = 50;

pub async fn history(
    State(app): State<App>,
    caller: Caller,
    Path(room): Path<String>,
    Query(query): Query<HistoryQuery>,
) -> ApiResult<Json<Vec<Message>>> {
    let record = app.require(&caller, &room, Permission::Read).await?;
    let after = query.since_seq.unwrap_or_default();
    let held_from = record.flow.chain.held_from().filter(|_| caller.account.is_agent());
    let before = query.before_seq.into_iter().chain(held_from).min().unwrap_or(Seq::MAX);
    let page =
        Page { after, before, newest: after == Seq(0), limit: page_size(query.limit)?, thread: query.thread_root_id };
    Ok(Json(app.store.page(&record.room.id, &page).await?))
}

pub async fn post(
    State(app): State<App>,
    caller: Caller,
    Path(room): Path<String>,
    Body(outgoing): Body<Outgoing>,
) -> ApiResult<Created<Message>> {
    let (record, sender) = app.require_member(&caller, &room, Permission::Post).await?;
    outgoing.check()?;
    app.send_rate.wait(&sender).await;
    Ok(created(
        app.rooms
            .submit(&record.room.id, sender, caller.account.token_version, Action::Post(outgoing))
            .await?
            .into_message(),
    ))
}

/// For people only: an agent's search would reach past the context flags and the chain limit.
pub async fn search(
    State(app): State<App>,
    caller: Caller,
    Query(query): Query<SearchQuery>,
) -> ApiResult<Json<Vec<Message>>> {
    caller.require_person()?;
    if query.q.trim().is_empty() {
        return Err(ApiError::malformed(["query", "q"], "q is empty; give the text to find"));
    }
    Ok(Json(app.store.search(&caller.account.id, query.q.trim(), page_size(query.limit)?).await?))
}

fn page_size(limit: Option<u32>) -> ApiResult<u32> {
    match limit.unwrap_or(DEFAULT_PAGE) {
        limit @ 1..=limits::PAGE_MESSAGES => Ok(limit),
        _ => Err(ApiError::malformed(["query", "limit"], format!("limit must be from 1 to {}", limits::PAGE_MESSAGES))),
    }
}
