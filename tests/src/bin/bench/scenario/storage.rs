//! What large files and messages cost in memory and on disk, and how long they keep a bystander's post waiting.

use super::scale::longest_ms_beside;
use crate::site::{Site, text};
use crate::{report::Outcome, server::Server, usage};
use anyhow::{Result, ensure};
use bytes::Bytes;
use futures_util::future::try_join_all;
use pergola_wire::limits;
use reqwest::{Method, Response};
use serde_json::{Value, json};
use std::time::Duration;

const COUNTS: [usize; 2] = [5, 50];
const FIGURES: [[&str; 2]; 8] = [
    ["5 uploads at once, MiB more", "50 uploads at once, MiB more"],
    ["Longest post beside 5 uploads, ms", "Longest post beside 50 uploads, ms"],
    ["5 stalled downloads and zips, MiB more", "50 stalled downloads and zips, MiB more"],
    ["5 stalled pages of the largest messages, MiB more", "50 stalled pages of the largest messages, MiB more"],
    ["Longest post beside 5 searches, ms", "Longest post beside 50 searches, ms"],
    ["Longest post while a room with 5 files is deleted, ms", "Longest post while a room with 50 files is deleted, ms"],
    ["On disk with 5 files, MiB", "On disk with 50 files, MiB"],
    ["On disk after deleting 5 files, MiB", "On disk after deleting 50 files, MiB"],
];

/// A room to load, and another that the bystander posts in.
struct Trial<'a> {
    site: &'a Site<'a>,
    room: &'a str,
    count: usize,
    file_bytes: usize,
}

pub async fn run(server: &Server, file_bytes: usize) -> Result<Outcome> {
    let site = Site::new(server, 1 + COUNTS.len(), 1).await?;
    let mut results = Vec::new();
    for (count, room) in COUNTS.into_iter().zip(&site.rooms[1..]) {
        results.push(Trial { site: &site, room, count, file_bytes }.measure().await?);
    }
    let mut figures = Vec::new();
    for (row, names) in FIGURES.into_iter().enumerate() {
        figures.extend(names.into_iter().zip(results.iter().map(|result| result[row])));
    }
    Ok(Outcome { figures, ..Outcome::default() })
}

impl Trial<'_> {
    async fn measure(&self) -> Result<[f64; FIGURES.len()]> {
        let server = self.site.server;
        let room = self.room;
        let content = Bytes::from(vec![0; self.file_bytes]);
        let uploads = try_join_all((0..self.count).map(|_| self.upload(content.clone())));
        let ((files, upload_wait), upload_mib) = usage::growth(&server.processes, self.beside_posts(uploads)).await?;
        for files in files.chunks(limits::ATTACHMENTS) {
            self.post(room, json!({"content": "", "attachments": files})).await?;
        }
        let download = format!("rooms/{room}/files/{}", files[0]);
        let download_mib = self.stall(&[download, format!("rooms/{room}/export?format=zip")]).await?;

        let long = "word ".repeat(self.file_bytes.min(limits::FILE_BYTES) / 80 / 5);
        for _ in 0..limits::PAGE_MESSAGES {
            self.post(room, json!({"content": long})).await?;
        }
        let page_mib = self.stall(&[format!("rooms/{room}/messages?limit=200")]).await?;
        let search = || self.site.request(Method::GET, "search", json!({"q": "word", "room": room, "limit": 1}));
        let (_, search_wait) = self.beside_posts(try_join_all((0..self.count).map(|_| search()))).await?;

        let stored_mib = server.stored_mib();
        let (_, deletion_wait) = self.beside_posts(self.delete()).await?;
        let left_mib = server.stored_mib();
        Ok([upload_mib, upload_wait, download_mib, page_mib, search_wait, deletion_wait, stored_mib, left_mib])
    }

    async fn post(&self, room: &str, message: Value) -> Result<Value> {
        self.site.request(Method::POST, &format!("rooms/{room}/messages"), message).await
    }

    async fn upload(&self, content: Bytes) -> Result<String> {
        let request = self.site.raw_request(Method::POST, &format!("rooms/{}/files?name=a.bin", self.room));
        let file: Value = request.body(content).send().await?.error_for_status()?.json().await?;
        ensure!(file["size"] == self.file_bytes, "an upload was not stored whole");
        text(&file, "id")
    }

    /// The MiB that the server grows by for clients that ask for each of these and then read nothing.
    async fn stall(&self, paths: &[String]) -> Result<f64> {
        let open = async |path: &String| -> Result<Response> {
            Ok(self.site.raw_request(Method::GET, path).send().await?.error_for_status()?)
        };
        let stalling = async {
            let held = try_join_all(paths.iter().cycle().take(self.count * paths.len()).map(open)).await?;
            tokio::time::sleep(self.settling_time() / 2).await;
            Ok(held)
        };
        Ok(usage::growth(&self.site.server.processes, stalling).await?.1)
    }

    /// Returns once the server's files have shrunk and stopped changing in size, or have had ample time to.
    async fn delete(&self) -> Result<()> {
        let full = self.site.server.stored_mib();
        self.site.raw_request(Method::DELETE, &format!("rooms/{}", self.room)).send().await?.error_for_status()?;
        for _ in 0..30 {
            let before = self.site.server.stored_mib();
            tokio::time::sleep(self.settling_time()).await;
            let after = self.site.server.stored_mib();
            // The bystander's posts take some space too.
            if after <= full / 2.0 && (before - after).abs() < 5.0 {
                break;
            }
        }
        Ok(())
    }

    /// At full size, longer than the 3 s after which the server empties its log.
    fn settling_time(&self) -> Duration {
        Duration::from_secs(4).mul_f64(self.file_bytes as f64 / limits::FILE_BYTES as f64)
    }

    /// Runs `work`, and also returns the most milliseconds that a post in another room took meanwhile.
    async fn beside_posts<T>(&self, work: impl Future<Output = Result<T>>) -> Result<(T, f64)> {
        let post = self.site.raw_request(Method::POST, &format!("rooms/{}/messages", self.site.rooms[0]));
        longest_ms_beside(work, post.json(&json!({"content": "hello"}))).await
    }
}
