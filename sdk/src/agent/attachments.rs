//! Attached files, made ready for a model.

use super::{history::indented, patiently};
use crate::engine::Image;
use crate::{Api, text};
use pergola_wire::{Attachment, RoomId};

/// Of all of a turn's text files together.
const TEXT_BYTES: usize = 64 * 1024;

#[derive(Default)]
pub struct Files {
    texts: Vec<(String, String)>,
    pub images: Vec<Image>,
}

impl Files {
    pub async fn fetch(api: &Api, room: &RoomId, attachments: &[Attachment]) -> Self {
        let mut files = Self::default();
        for Attachment { id, name, media_type, .. } in attachments {
            let is_image = media_type.starts_with("image/");
            let is_readable = is_image || media_type == "text/plain";
            let content = if is_readable { patiently(|| api.download(room.as_str(), id)).await.ok() } else { None };
            match content {
                Some(bytes) if is_image => files.images.push(Image { media_type: media_type.clone(), bytes }),
                content => {
                    let text = content
                        .and_then(text::decode)
                        .unwrap_or_else(|| "(This file cannot be read as text.)".to_owned());
                    files.texts.push((name.clone(), text));
                }
            }
        }
        files
    }

    pub fn bytes(&self) -> usize {
        self.texts.iter().map(|(_, text)| text.len()).sum::<usize>().min(TEXT_BYTES)
    }

    /// The text files, within `limit` bytes between them, as lines that continue the question.
    pub fn as_lines(&self, limit: usize) -> String {
        let share = limit.min(TEXT_BYTES) / self.texts.len().max(1);
        let files = self.texts.iter().map(|(name, content)| {
            format!("\n[file: {name}]\n{}\n[end of file]", text::cut(content.trim_end(), share))
        });
        indented(&files.collect::<String>())
    }
}
