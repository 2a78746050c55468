//! Uploads and downloads. No file is ever served as something that a browser would run.

use super::messages::{end_of_page, page_size};
use super::{Created, created, extract::Query, uploading};
use crate::app::App;
use crate::auth::Caller;
use crate::briefing;
use crate::error::{ApiError, ApiResult};
use axum::Json;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use pergola_core::{access::Permission, names::is_control};
use pergola_store::{RoomRecord, StoredFile, Upload, new_id};
use pergola_wire::rest::FileQuery;
use pergola_wire::{Attachment, FileId, FileListQuery, FilePageQuery, FileText, build};

const NAME_BYTES: usize = 255;

/// Upload a file, to attach to a message.
#[utoipa::path(
    post, path = "/rooms/{room}/files",
    params(FileQuery),
    request_body(content_type = "application/octet-stream"),
    responses((status = 201, body = Attachment))
)]
pub async fn upload(
    State(app): State<App>,
    caller: Caller,
    Path(room): Path<String>,
    Query(query): Query<FileQuery>,
    body: Body,
) -> ApiResult<Created<Attachment>> {
    let (record, uploader) = app.require_member(&caller, &room, Permission::Post).await?;
    let name = query.name.rsplit(['/', '\\']).next().unwrap_or_default().replace(is_control, "_").trim().to_owned();
    if name.is_empty() || name.len() > NAME_BYTES {
        return Err(ApiError::invalid(format!("A file's name has 1 to {NAME_BYTES} bytes; rename it")));
    }
    app.limits.send_rate.wait(&uploader).await;
    let file = build!(Attachment { id: new_id(), name });
    let upload = Upload::new(&app.store, &record.room.id, &uploader, file);
    Ok(created(uploading::store(&app, upload, body).await?))
}

/// The room's latest files without their text, newest first, or the passages of them that best match a text.
#[utoipa::path(get, path = "/rooms/{room}/files", params(FileListQuery), responses((status = 200, body = Vec<FileText>)))]
pub async fn list(
    State(app): State<App>,
    caller: Caller,
    Path(room): Path<String>,
    Query(query): Query<FileListQuery>,
) -> ApiResult<Json<Vec<FileText>>> {
    let record = app.require(&caller, &room, Permission::Read).await?;
    let limit = page_size(query.limit)?;
    let viewer = app.viewer(&caller, &record).await?;
    let before = end_of_page(&record, &caller, query.before_seq);
    let _turn = app.limits.searches.acquire().await;
    Ok(Json(match query.q.as_deref().unwrap_or_default().trim() {
        "" => briefing::seen_files(&app.store, &record.room.id, &viewer, before, limit).await?,
        text => {
            let recalled = app.store.recall(&record.room.id, &viewer, text, before).await?;
            briefing::best_passages(&app.store, &recalled, limit as usize).await?
        }
    }))
}

/// One page of a file's text.
#[utoipa::path(
    get, path = "/rooms/{room}/files/{file}/text",
    params(FilePageQuery),
    responses((status = 200, body = FileText))
)]
pub async fn text(
    State(app): State<App>,
    caller: Caller,
    Path((room, file)): Path<(String, FileId)>,
    Query(query): Query<FilePageQuery>,
) -> ApiResult<Json<FileText>> {
    let record = app.require(&caller, &room, Permission::Read).await?;
    let stored = seen_file(&app, &caller, &record, &file).await?;
    let stored = app.readers.ensure_read(&app.store, &record.room.id, stored).await?.ok_or_else(missing)?;
    let pages = stored.text.pages.max(1);
    let page = Some(query.page.unwrap_or(1)).filter(|page| (1..=pages).contains(page));
    let page = page.ok_or_else(|| ApiError::invalid(format!("There is no such page; choose one from 1 to {pages}")))?;
    Ok(Json(app.store.file_page(stored, page).await?))
}

/// Download a file.
#[utoipa::path(get, path = "/rooms/{room}/files/{file}", responses((status = 200, description = "A download")))]
pub async fn download(
    State(app): State<App>,
    caller: Caller,
    Path((room, file)): Path<(String, FileId)>,
) -> ApiResult<Response> {
    let (record, reader) = app.require_member(&caller, &room, Permission::Read).await?;
    let attachment = match app.store.unsent_file(&reader, &file).await? {
        Some(own) => own,
        None => seen_file(&app, &caller, &record, &file).await?.text.file,
    };
    let content = Body::from_stream(app.store.file_content(&attachment));
    let download = as_download(&attachment.name, &attachment.media_type, content);
    Ok(([(header::CONTENT_LENGTH, attachment.size)], download).into_response())
}

async fn seen_file(app: &App, caller: &Caller, record: &RoomRecord, file: &FileId) -> ApiResult<StoredFile> {
    let viewer = app.viewer(caller, record).await?;
    let stored = app.store.sent_file(&record.room.id, file).await?;
    stored.filter(|stored| viewer.sees(&stored.message)).ok_or_else(missing)
}

fn missing() -> ApiError {
    ApiError::not_found("File not found; its message may have been deleted")
}

pub(super) fn as_download(name: &str, media_type: &str, body: Body) -> Response {
    let disposition = format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(name, NON_ALPHANUMERIC));
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CONTENT_DISPOSITION, disposition.as_str()),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    (headers, body).into_response()
}
