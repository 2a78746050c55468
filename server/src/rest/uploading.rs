//! Storing an upload as it arrives.

use crate::app::App;
use crate::error::{ApiError, ApiResult};
use axum::body::Body;
use futures_util::TryStreamExt;
use pergola_store::{CHUNK_BYTES, Upload};
use pergola_wire::{Attachment, ErrorCode, limits};
use std::{pin::pin, time::Duration};
use tokio::time::{Instant, timeout};

/// An upload whose sender has kept it waiting this long in all gives up its turn, and goes on without one. So senders
/// that are faster than the disk cannot fill the memory, and slow ones cannot keep others out.
const PATIENCE: Duration = Duration::from_secs(1);

/// Stores the file and its text, or else leaves nothing of it.
pub async fn store(app: &App, mut upload: Upload<'_>, body: Body) -> ApiResult<Attachment> {
    let stored: ApiResult<()> = async {
        receive(app, &mut upload, body).await?;
        app.readers.read(&app.store, &mut upload.file).await?;
        Ok(upload.finish().await?)
    }
    .await;
    match stored {
        Ok(()) => Ok(upload.file),
        Err(error) => {
            // If this fails too, it is dropped like one whose server died.
            upload.abandon().await.ok();
            Err(error)
        }
    }
}

async fn receive(app: &App, upload: &mut Upload<'_>, body: Body) -> ApiResult<()> {
    let refused =
        || ApiError::new(ErrorCode::TooLarge, "The file is over 10 MiB or did not arrive whole; attach a smaller one");
    let mut turn = Some(app.limits.fast_uploads.acquire().await);
    let mut patience = PATIENCE;
    let mut pieces = body.into_data_stream();
    let mut chunk = Vec::new();
    loop {
        let asked = Instant::now();
        let mut next = pin!(pieces.try_next());
        let next = match timeout(patience, &mut next).await {
            Ok(next) => next,
            Err(_) => {
                drop(turn.take());
                next.await
            }
        };
        patience = patience.saturating_sub(asked.elapsed());
        let Some(mut piece) = next.map_err(|_| refused())? else { break };
        if upload.file.size as usize + chunk.len() + piece.len() > limits::FILE_BYTES {
            return Err(refused());
        }
        while !piece.is_empty() {
            if chunk.len() == CHUNK_BYTES {
                upload.add(&chunk).await?;
                chunk.clear();
            }
            let fitting = piece.len().min(CHUNK_BYTES - chunk.len());
            chunk.extend_from_slice(&piece.split_to(fitting));
        }
    }
    Ok(upload.add(&chunk).await?)
}
