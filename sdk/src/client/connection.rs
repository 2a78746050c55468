//! A link's way to its room: a socket or, if the server turns out to be Anygarden, a bridge over one.

use super::Socket;
use crate::anygarden::{Adapter, Bridge};
use crate::{Api, Result};
use pergola_wire::{ClientFrame, Resume, RoomId, ServerFrame, Welcome};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Mutex;

/// Makes one room's connections, one after another.
#[derive(Clone)]
pub struct Dialler {
    api: Api,
    pub room: RoomId,
    silence_limit: Duration,
    adapter: Arc<Mutex<Adapter>>,
}

pub enum Connection {
    Pergola(Socket),
    Anygarden(Bridge),
}

impl Dialler {
    pub fn new(api: Api, room: RoomId, silence_limit: Duration) -> Self {
        Self { api, room, silence_limit, adapter: Arc::default() }
    }

    pub async fn connect(&self, resume: &Resume) -> Result<(Connection, Welcome)> {
        let (socket, welcome) = Socket::connect(&self.api, &self.room, resume, self.silence_limit).await?;
        if !socket.is_anygarden {
            return Ok((Connection::Pergola(socket), welcome));
        }
        let adapter = self.adapter.clone().lock_owned().await;
        let (bridge, welcome) = Bridge::over(socket, welcome, (&self.api, &self.room, resume), adapter).await?;
        Ok((Connection::Anygarden(bridge), welcome))
    }
}

impl Connection {
    pub fn send(&self, frame: &ClientFrame) {
        match self {
            Self::Pergola(socket) => socket.send(frame),
            Self::Anygarden(bridge) => bridge.send(frame),
        }
    }

    /// As [`Socket::next`].
    pub async fn next(&mut self) -> Result<(ServerFrame, usize)> {
        match self {
            Self::Pergola(socket) => socket.next().await,
            Self::Anygarden(bridge) => bridge.next().await,
        }
    }
}
