//! A bare WebSocket, for pinning frames without the SDK in between.

use crate::within;
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::{self, Message, client::IntoClientRequest};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream};

pub struct Socket {
    pub welcome: Value,
    pub protocol: String,
    stream: WebSocketStream<MaybeTlsStream<TcpStream>>,
}

impl Socket {
    /// Connects and reads the first frame. The error is the status of a refused upgrade.
    pub async fn open(url: &str, room_and_query: &str, protocols: &str) -> Result<Self, u16> {
        Self::open_path(url, &format!("rooms/{room_and_query}"), protocols).await
    }

    /// [`Self::open`], for any path under `/ws`.
    pub async fn open_path(url: &str, path: &str, protocols: &str) -> Result<Self, u16> {
        let mut request = format!("{}/ws/{path}", url.replace("http", "ws")).into_client_request().unwrap();
        request.headers_mut().insert("sec-websocket-protocol", protocols.parse().unwrap());
        let (stream, response) = match tokio_tungstenite::connect_async_with_config(request, None, true).await {
            Err(tungstenite::Error::Http(response)) => return Err(response.status().as_u16()),
            connected => connected.unwrap(),
        };
        let protocol = response.headers()["sec-websocket-protocol"].to_str().unwrap().to_owned();
        let mut socket = Self { welcome: Value::Null, protocol, stream };
        socket.welcome = socket.next().await;
        Ok(socket)
    }

    pub async fn send(&mut self, frame: Value) {
        self.send_raw(Message::text(frame.to_string())).await;
    }

    pub async fn send_raw(&mut self, message: Message) {
        self.stream.send(message).await.unwrap();
    }

    /// Sends a message and returns its echo.
    pub async fn say(&mut self, content: &str) -> Value {
        self.send(json!({"type": "send", "content": content})).await;
        loop {
            let message = self.expect("message").await;
            if message["content"] == content {
                return message;
            }
        }
    }

    /// The next frame. The end of the socket reads as `{"type": "close", "code": …}`.
    pub async fn next(&mut self) -> Value {
        within("a frame", self.next_past_pings()).await
    }

    async fn next_past_pings(&mut self) -> Value {
        loop {
            match self.stream.next().await {
                Some(Ok(Message::Text(text))) => return serde_json::from_str(&text).unwrap(),
                Some(Ok(Message::Close(frame))) => {
                    return json!({"type": "close", "code": frame.map(|f| u16::from(f.code))});
                }
                Some(Ok(_)) => {}
                Some(Err(_)) | None => return json!({"type": "close", "code": null}),
            }
        }
    }

    /// The payload of the protocol's own next pong.
    pub async fn pong(&mut self) -> Vec<u8> {
        loop {
            if let Message::Pong(payload) = within("a pong", self.stream.next()).await.unwrap().unwrap() {
                return payload.into();
            }
        }
    }

    /// The frames up to and including the next of this type.
    pub async fn until(&mut self, kind: &str) -> Vec<Value> {
        let mut frames = Vec::new();
        loop {
            let frame = self.next().await;
            let is_last = frame["type"] == kind;
            assert!(is_last || frame["type"] != "close", "{frame} while waiting for {kind}");
            frames.push(frame);
            if is_last {
                return frames;
            }
        }
    }

    /// The next frame of this type.
    pub async fn expect(&mut self, kind: &str) -> Value {
        self.until(kind).await.pop().unwrap()
    }
}
