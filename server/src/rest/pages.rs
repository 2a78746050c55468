//! A page of messages as a JSON array, which is loaded only as fast as its reader takes it.

use crate::app::App;
use crate::error::ApiResult;
use axum::Json;
use axum::body::Body;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, TryStreamExt, stream};
use pergola_store::{self as store, Listed, in_batches};
use pergola_wire::Message;

/// `show` makes a message the reader's copy of it, or returns false to leave it out. It has to check again whatever the
/// listing did, since a message may be edited in between.
pub async fn respond(
    app: &App,
    listed: Vec<Listed>,
    show: impl Fn(&mut Message) -> bool + Send + 'static,
) -> ApiResult<Response> {
    let batches = in_batches(listed);
    if batches.len() <= 1 {
        let mut messages = app.store.load(&batches.concat()).await?;
        messages.retain_mut(show);
        return Ok(Json(messages).into_response());
    }
    let app = app.clone();
    let loaded = stream::iter(batches).then(move |batch| {
        let app = app.clone();
        async move { app.store.load(&batch).await }
    });
    let mut separator = "";
    let items = loaded.map_ok(move |mut messages| {
        messages.retain_mut(&show);
        let mut json = Vec::new();
        for message in messages {
            json.extend(separator.as_bytes());
            serde_json::to_writer(&mut json, &message).expect("messages have only string keys");
            separator = ",";
        }
        json.shrink_to_fit();
        json
    });
    let sign = |sign: u8| stream::iter([store::Result::Ok(vec![sign])]);
    let array = sign(b'[').chain(items).chain(sign(b']'));
    Ok(([(CONTENT_TYPE, "application/json")], Body::from_stream(array)).into_response())
}
