//! A TCP proxy on loopback, for cutting and stalling real connections.

use std::net::SocketAddr;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::{JoinHandle, JoinSet};

#[derive(Clone, Copy)]
struct Conditions {
    target: SocketAddr,
    /// Connections end when this changes.
    generation: u32,
    accepts: bool,
    /// Connections numbered below this lose what the server sends.
    deaf_below: u32,
    connections: u32,
}

pub struct Proxy {
    address: SocketAddr,
    conditions: watch::Sender<Conditions>,
    listener: JoinHandle<()>,
}

impl Proxy {
    /// `target` is an `http://` address on loopback.
    pub async fn to(target: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let initial = Conditions { target: parse(target), generation: 0, accepts: true, deaf_below: 0, connections: 0 };
        let (address, conditions) = (listener.local_addr().unwrap(), watch::Sender::new(initial));
        let shared = conditions.clone();
        let listener = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                let now = *shared.borrow();
                shared.send_modify(|conditions| conditions.connections += 1);
                if now.accepts {
                    connections.spawn(relay(client, now, shared.subscribe()));
                }
            }
        });
        Self { address, conditions, listener }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn retarget(&self, target: &str) {
        self.conditions.send_modify(|conditions| conditions.target = parse(target));
    }

    /// Ends every connection, and refuses new ones until [`Self::restore`].
    pub fn cut(&self) {
        self.conditions
            .send_modify(|conditions| (conditions.accepts, conditions.generation) = (false, conditions.generation + 1));
    }

    pub fn restore(&self) {
        self.conditions.send_modify(|conditions| conditions.accepts = true);
    }

    /// From now on, today's connections lose all that the server sends, and stay open. New ones work.
    pub fn deafen(&self) {
        self.conditions.send_modify(|conditions| conditions.deaf_below = conditions.connections);
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.listener.abort();
    }
}

fn parse(url: &str) -> SocketAddr {
    url.trim_start_matches("http://").parse().unwrap()
}

async fn relay(mut client: TcpStream, at_start: Conditions, conditions: watch::Receiver<Conditions>) {
    let Ok(mut server) = TcpStream::connect(at_start.target).await else { return };
    client.set_nodelay(true).and(server.set_nodelay(true)).ok();
    let ((from_client, to_client), (from_server, to_server)) = (client.split(), server.split());
    let is_cut = |now: &Conditions| now.generation != at_start.generation;
    let upstream = pump(from_client, to_server, || !is_cut(&conditions.borrow()));
    let downstream = pump(from_server, to_client, || {
        let now = *conditions.borrow();
        !is_cut(&now) && at_start.connections >= now.deaf_below
    });
    let mut watcher = conditions.clone();
    tokio::select! {
        _ = async { tokio::join!(upstream, downstream) } => {}
        _ = watcher.wait_for(is_cut) => {}
    }
}

async fn pump(mut from: impl AsyncRead + Unpin, mut to: impl AsyncWrite + Unpin, passes: impl Fn() -> bool) {
    let mut buffer = vec![0; 16 * 1024];
    while let Ok(read @ 1..) = from.read(&mut buffer).await {
        if passes() && to.write_all(&buffer[..read]).await.is_err() {
            break;
        }
    }
    to.shutdown().await.ok();
}
