//! Turning an attached file into text.
//!
//! A document is read by a process of its own, within limits of time and memory, so a bad one cannot bring down the server.

pub mod document;

use futures_util::TryStreamExt;
use pergola_core::prompt::shortened;
use pergola_store::{CHUNK_BYTES, Result, Store, StoreError, StoredFile};
use pergola_wire::{Attachment, FileFlaw, RoomId, limits};
use std::{convert::Infallible, path::PathBuf, pin::pin, process::Stdio, time::Duration};
use tokio::io::AsyncWriteExt;
use tokio::{process::Command, sync::Semaphore};

/// A file is read whole, so only this many documents are read at a time, and one other long file.
const READERS: usize = 2;
const READING_TIME: Duration = Duration::from_secs(20);
const ROUND: Duration = Duration::from_secs(5);
pub const PLAIN_TEXT: &str = "text/plain";
const BINARY: &str = "application/octet-stream";

#[derive(Debug, Default, PartialEq)]
pub struct Reading {
    pub text: String,
    pub flaw: Option<FileFlaw>,
}

pub struct Readers {
    /// It does [`document::serve`] when it is given [`document::COMMAND`].
    program: PathBuf,
    documents: Semaphore,
    other_long_files: Semaphore,
}

/// Goes by the bytes alone, so HTML and SVG are plain text whatever they are called.
fn media_type(content: &[u8]) -> &'static str {
    match content {
        [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1a, b'\n', ..] => "image/png",
        [0xff, 0xd8, 0xff, ..] => "image/jpeg",
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => "image/gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => PLAIN_TEXT,
        _ if is_document(content) || content.contains(&0) => BINARY,
        _ => PLAIN_TEXT,
    }
}

/// PDF, RTF, and the two containers that office documents come in.
fn is_document(content: &[u8]) -> bool {
    [&b"%PDF-"[..], b"{\\rtf", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"].iter().any(|start| content.starts_with(start))
}

impl Reading {
    fn new(mut text: String, flaw: Option<FileFlaw>) -> Self {
        for line_end in ["\r\n", "\r"] {
            if text.contains(line_end) {
                text = text.replace(line_end, "\n");
            }
        }
        if text.len() > limits::FILE_BYTES {
            return Self { text: shortened(&text, limits::FILE_BYTES), flaw: Some(FileFlaw::Cut) };
        }
        Self { text, flaw }
    }

    fn failed(flaw: FileFlaw) -> Self {
        Self { text: String::new(), flaw: Some(flaw) }
    }
}

impl Readers {
    pub fn new(program: PathBuf) -> Self {
        Self { program, documents: Semaphore::new(READERS), other_long_files: Semaphore::new(1) }
    }

    /// Stores a file's text, and sets the `media_type` and `flaw` of `file`. False if that is left for later. It is a
    /// conflict if the file is gone.
    pub async fn read(&self, store: &Store, file: &mut Attachment) -> Result<bool> {
        let is_document = is_document(&store.file_chunk(&file.id, 0).await?.unwrap_or_default());
        let _turn = if is_document {
            Some(self.documents.acquire().await)
        } else if file.size > CHUNK_BYTES as u64 {
            Some(self.other_long_files.acquire().await)
        } else {
            None
        };
        let mut content = Vec::with_capacity(file.size as usize);
        let mut chunks = pin!(store.file_content(file));
        while let Some(chunk) = chunks.try_next().await? {
            content.extend_from_slice(&chunk);
        }
        file.media_type = media_type(&content).to_owned();
        let Some(Reading { text, flaw }) = self.text_of(&content).await else { return Ok(false) };
        drop(content);
        file.flaw = flaw;
        store.save_text(&file.id, &file.name, &text, flaw).await?;
        Ok(true)
    }

    /// `None` if no reader could be started, which says nothing about the file.
    async fn text_of(&self, content: &[u8]) -> Option<Reading> {
        Some(match media_type(content) {
            PLAIN_TEXT => {
                let (text, _, has_replaced) = encoding_rs::UTF_8.decode(content);
                Reading::new(text.into_owned(), has_replaced.then_some(FileFlaw::Replaced))
            }
            BINARY if is_document(content) => self.read_document(content).await?,
            BINARY => Reading::failed(FileFlaw::NotText),
            _picture => Reading::default(),
        })
    }

    async fn read_document(&self, content: &[u8]) -> Option<Reading> {
        let mut command = Command::new(&self.program);
        command.arg(document::COMMAND).env_clear().kill_on_drop(true);
        let mut child = match command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn() {
            Ok(child) => child,
            Err(error) => {
                tracing::error!(%error, program = %self.program.display(), "cannot start the reader of documents");
                return None;
            }
        };
        let exchange = async {
            // It reads all its input before it writes.
            child.stdin.take()?.write_all(content).await.ok()?;
            let output = child.wait_with_output().await.ok().filter(|output| output.status.success())?;
            document::parse(output.stdout)
        };
        let read = tokio::time::timeout(READING_TIME, exchange).await.ok().flatten();
        Some(read.unwrap_or_else(|| Reading::failed(FileFlaw::TooComplex)))
    }

    /// The same file with its text stored, unless it is gone.
    pub async fn ensure_read(&self, store: &Store, room: &RoomId, mut file: StoredFile) -> Result<Option<StoredFile>> {
        if file.is_read {
            return Ok(Some(file));
        }
        match self.read(store, &mut file.text.file.clone()).await {
            Ok(true) => store.sent_file(room, &file.text.file.id).await,
            Ok(false) => {
                file.text.file.flaw = Some(FileFlaw::Unknown);
                Ok(Some(file))
            }
            Err(StoreError::Conflict) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Reads the files that were not uploaded here: those of an earlier release, and those that came with errands.
    pub async fn keep_reading(&self, store: &Store) -> Infallible {
        loop {
            while let Ok(Some(mut file)) = store.unread_file().await {
                let stored = self.read(store, &mut file).await;
                if !stored.inspect_err(|error| tracing::warn!(%error, "cannot store a file's text")).unwrap_or(false) {
                    break;
                }
            }
            tokio::time::sleep(ROUND).await;
        }
    }
}
