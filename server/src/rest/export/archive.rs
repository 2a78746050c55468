//! A room's messages and files as a zip, which is written only as fast as it is downloaded.

use super::text::{Log, Style, path_in_archive};
use futures_util::{Stream, TryStreamExt};
use parking_lot::Mutex;
use pergola_wire::Seq;
use std::io::{self, Write};
use std::pin::pin;
use std::sync::Arc;
use tokio::sync::mpsc;
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

type Sender = mpsc::Sender<io::Result<Vec<u8>>>;

/// What the library has written and the download has yet to take. The library cannot wait, so its caller does.
#[derive(Clone, Default)]
struct Written(Arc<Mutex<Vec<u8>>>);

impl Write for Written {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Written {
    /// Returns once the download has taken it.
    async fn hand_over(&self, sender: &Sender) -> anyhow::Result<()> {
        let piece = std::mem::take(&mut *self.0.lock());
        sender.send(Ok(piece)).await?;
        drop(sender.reserve().await?);
        Ok(())
    }
}

pub fn stream(log: Log) -> impl Stream<Item = io::Result<Vec<u8>>> {
    let (sender, mut pieces) = mpsc::channel(1);
    tokio::spawn(async move {
        if let Err(error) = write(&log, &sender).await {
            sender.send(Err(io::Error::other(error))).await.ok();
        }
    });
    futures_util::stream::poll_fn(move |context| pieces.poll_recv(context))
}

async fn write(log: &Log, sender: &Sender) -> anyhow::Result<()> {
    let written = Written::default();
    let mut zip = ZipWriter::new_stream(written.clone());
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
    for (name, style) in [("messages.md", Style::LinkedMarkdown), ("messages.jsonl", Style::JsonLines)] {
        zip.start_file(name, options)?;
        let mut text = pin!(log.clone().text(style));
        while let Some(page) = text.try_next().await? {
            zip.write_all(page.as_bytes())?;
            drop(page);
            written.hand_over(sender).await?;
        }
    }
    let mut messages = log.page(Seq(0)).await?;
    while let Some(last) = messages.last() {
        for message in &messages {
            for (place, file) in message.metadata.attachments().iter().enumerate() {
                let Some(stored) = log.store.sent_file(&log.room.id, &file.id).await? else { continue };
                zip.start_file(path_in_archive(message, place, file), options)?;
                let mut content = pin!(log.store.file_content(&stored.text.file));
                while let Some(chunk) = content.try_next().await? {
                    zip.write_all(&chunk)?;
                    drop(chunk);
                    written.hand_over(sender).await?;
                }
            }
        }
        messages = log.page(last.seq).await?;
    }
    zip.finish()?;
    written.hand_over(sender).await
}
