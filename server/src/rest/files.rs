//! Uploads and downloads. No file is ever served as something that a browser would run.

use super::{Created, created, extract::Query};
use crate::app::App;
use crate::auth::Caller;
use crate::error::{ApiError, ApiResult};
use crate::store::new_id;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use pergola_core::{access::Permission, names::is_control};
use pergola_wire::rest::FileQuery;
use pergola_wire::{Attachment, ErrorCode, FileId, build, limits};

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
    app.limits.wait_to_send(&uploader).await;
    let refused =
        |_| ApiError::new(ErrorCode::TooLarge, "The file is over 10 MiB or did not arrive whole; attach a smaller one");
    let content = axum::body::to_bytes(body, limits::FILE_BYTES).await.map_err(refused)?;
    let file = build!(Attachment {
        id: new_id(),
        name,
        media_type: media_type(&content).to_owned(),
        size: content.len() as u64
    });
    app.store.save_file(&record.room.id, &uploader, &file, &content).await?;
    Ok(created(file))
}

/// Download a file.
#[utoipa::path(get, path = "/rooms/{room}/files/{file}", responses((status = 200, description = "A download")))]
pub async fn download(
    State(app): State<App>,
    caller: Caller,
    Path((room, file)): Path<(String, FileId)>,
) -> ApiResult<Response> {
    let (record, reader) = app.require_member(&caller, &room, Permission::Read).await?;
    let found = app.store.file(&record.room.id, &reader, &file).await?;
    let (file, content) =
        found.ok_or_else(|| ApiError::not_found("File not found; its message may have been deleted"))?;
    Ok(as_download(&file.name, &file.media_type, content.into()))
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

/// Goes by the bytes alone, so HTML and SVG are plain text whatever they are called.
fn media_type(content: &[u8]) -> &'static str {
    match content {
        [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1a, b'\n', ..] => "image/png",
        [0xff, 0xd8, 0xff, ..] => "image/jpeg",
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => "image/gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "text/plain",
        _ if !content.contains(&0) && str::from_utf8(content).is_ok() => "text/plain",
        _ => "application/octet-stream",
    }
}
