//! The files that a question is about.

use super::Briefer;
use pergola_core::prompt::{FILES_BYTES, files_about, messages_above};
use pergola_core::room::sight::Viewer;
use pergola_store::{Recalled, Result, Store, StoredFile, page_of};
use pergola_wire::briefing::Briefing;
use pergola_wire::{FileText, Message, RoomId, Seq, build, limits, runs::Run};

/// A file is known by its name if its message is among the latest this many that have any.
const NAMED_WITHIN: u32 = 100;

pub async fn gather(briefer: &Briefer<'_>, question: &Message, briefing: &mut Briefing) -> Result<()> {
    let store = &briefer.app.store;
    let room = &briefer.room.id;
    let above = messages_above(question, briefing);

    let latest = store.sent_files(room, question.seq.next(), NAMED_WITHIN).await?;
    let mut files: Vec<_> =
        latest.into_iter().filter(|file| briefer.viewer.sees(&file.message)).map(|file| file.text).collect();
    // An old thread's files may be older than those.
    let listed_from = files.last().map_or(Seq::MAX, |oldest| oldest.seq);
    let older = above.iter().filter(|message| message.seq < listed_from);
    for file in Vec::from_iter(older.flat_map(|message| message.metadata.attachments()).take(limits::ATTACHMENTS)) {
        files.extend(store.sent_file(room, &file.id).await?.map(|stored| stored.text));
    }
    let (mut meant, nearby) = files_about(question, &above, files);
    let steering = briefing.steering.iter().rev().flat_map(|reply| reply.metadata.attachments());
    meant.extend(steering.take(limits::ATTACHMENTS).map(|file| build!(FileText { file })));
    briefing.files = with_text(briefer, meant).await?;
    briefing.nearby_files = with_text(briefer, nearby).await?;
    Ok(())
}

/// A review's voters get the standing commit's diff and the output of its check, and no earlier diff beside them.
pub async fn add_reviewed(briefer: &Briefer<'_>, run: &Run, briefing: &mut Briefing) -> Result<()> {
    let Some(review) = &run.review else { return Ok(()) };
    let message = briefer.app.store.message_at(&briefer.room.id, review.seq).await?;
    let Some(message) = message.filter(|message| briefer.viewer.sees_in(run, message)) else { return Ok(()) };
    let output = review.commit.check.as_ref().and_then(|check| check.output.as_ref());
    let mut files = message.metadata.attachments();
    files.retain(|file| [review.commit.diff.as_ref(), output].contains(&Some(&file.id)));
    briefing.files = with_text(briefer, files.into_iter().map(|file| build!(FileText { file })).collect()).await?;
    briefing.nearby_files.retain(|nearby| !nearby.file.name.ends_with(".diff") && Some(&nearby.file.id) != output);
    Ok(())
}

async fn with_text(briefer: &Briefer<'_>, files: Vec<FileText>) -> Result<Vec<FileText>> {
    let store = &briefer.app.store;
    let mut read = Vec::new();
    for FileText { file, .. } in files {
        if let Some(stored) = store.sent_file(&briefer.room.id, &file.id).await?
            && let Some(stored) = briefer.app.readers.ensure_read(store, &briefer.room.id, stored).await?
        {
            read.push(store.file_ends(stored, FILES_BYTES).await?);
        }
    }
    Ok(read)
}

/// The latest files that `viewer` sees, newest first. A message's files are not parted, so there may be a few more.
pub async fn seen_files(
    store: &Store,
    room: &RoomId,
    viewer: &Viewer,
    mut before: Seq,
    limit: u32,
) -> Result<Vec<FileText>> {
    let mut seen: Vec<FileText> = Vec::new();
    while seen.len() < limit as usize {
        let page = store.sent_files(room, before, limit).await?;
        let Some(oldest) = page.last() else { break };
        before = oldest.message.seq;
        for StoredFile { message, text, .. } in page {
            let is_wanted = seen.len() < limit as usize || seen.last().is_some_and(|last| last.seq == message.seq);
            if is_wanted && viewer.sees(&message) {
                seen.push(text);
            }
        }
    }
    Ok(seen)
}

/// The passages among what was recalled, best first. A file that matches by its name stands with its first passage.
pub async fn best_passages(store: &Store, recalled: &Recalled, limit: usize) -> Result<Vec<FileText>> {
    let mut passages: Vec<FileText> = Vec::new();
    for found in &recalled.matches {
        let item = &recalled.items[found.index];
        if passages.len() < limit
            && let Some((id, number)) = &item.passage
            && let Some(StoredFile { mut text, .. }) = store.sent_file(&item.message.room_id, id).await?
        {
            text.page = page_of(*number).max(1);
            text.text = if *number == 0 { store.passages(id, 1..=1).await? } else { item.message.content.clone() };
            if !passages.contains(&text) {
                passages.push(text);
            }
        }
    }
    Ok(passages)
}
