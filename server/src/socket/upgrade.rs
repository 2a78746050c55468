//! The handshake, and taking the stream back from the HTTP server.

use axum::http::{HeaderValue, header::SEC_WEBSOCKET_PROTOCOL};
use axum::{body::Body, extract::Request, response::Response};
use hyper::upgrade::{OnUpgrade, Upgraded};
use hyper_util::{rt::TokioIo, server::conn::auto::upgrade::downcast};
use pergola_rooms::websocket::{self, Sink, Source};
use tokio::{io::DuplexStream, net::TcpStream};
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;

pub struct Upgrade {
    /// The subprotocols that the client offers.
    pub offered: Vec<String>,
    response: Response,
    stream: OnUpgrade,
}

impl Upgrade {
    /// `None` if the request is not a WebSocket handshake.
    pub fn of(mut request: Request) -> Option<Self> {
        let response = create_response_with_body(&request, Body::empty).ok()?;
        let lists = request.headers().get_all(SEC_WEBSOCKET_PROTOCOL).iter().filter_map(|list| list.to_str().ok());
        let offered = lists.flat_map(|list| list.split(',')).map(|protocol| protocol.trim().to_owned()).collect();
        Some(Self { offered, response, stream: request.extensions_mut().remove()? })
    }

    pub fn offers(&self, protocol: &str) -> bool {
        self.offered.iter().any(|offered| offered == protocol)
    }

    /// Chooses a subprotocol, if the client offered it.
    pub fn choose(&mut self, protocol: &'static str) {
        if self.offers(protocol) {
            self.response.headers_mut().insert(SEC_WEBSOCKET_PROTOCOL, HeaderValue::from_static(protocol));
        }
    }

    /// Returns the response to send. Once it is sent, what `serve` returns runs as a task.
    pub fn accept<Serving>(self, serve: impl FnOnce(Source, Sink) -> Serving + Send + 'static) -> Response
    where
        Serving: Future<Output = ()> + Send + 'static,
    {
        let Self { response, stream, .. } = self;
        tokio::spawn(async move {
            let Ok(upgraded) = stream.await else { return };
            let (source, sink) = halves(upgraded);
            // A task of its own, so that the socket does not keep the memory of the handshake.
            tokio::spawn(serve(source, sink));
        });
        response
    }
}

fn halves(upgraded: Upgraded) -> (Source, Sink) {
    match downcast::<TokioIo<TcpStream>>(upgraded) {
        Ok(parts) => websocket::over_tcp(parts.io.into_inner(), &parts.read_buf),
        Err(upgraded) => {
            let parts = downcast::<TokioIo<DuplexStream>>(upgraded).expect("the server listens on plain TCP and pipes");
            websocket::over_pipe(parts.io.into_inner(), &parts.read_buf)
        }
    }
}
