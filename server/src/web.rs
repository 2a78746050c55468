//! The web app, which is built into the binary.

use crate::app::App;
use axum::http::header::{self, HeaderMap};
use axum::{Router, http::StatusCode, response::IntoResponse, routing::get};
use pergola_store::digest;
use tower_http::compression::CompressionLayer;

/// Only the app's own files run or load, and it talks to no other host.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; \
                      connect-src 'self'; manifest-src 'self'; worker-src 'self'; \
                      form-action 'none'; frame-ancestors 'none'; base-uri 'none'";

const SCRIPT: &str = "text/javascript; charset=utf-8";
const FILES: [(&str, &str, &[u8]); 9] = [
    ("/", "text/html; charset=utf-8", include_bytes!("../../web/dist/index.html")),
    ("/app.js", SCRIPT, include_bytes!("../../web/dist/app.js")),
    ("/ko.js", SCRIPT, include_bytes!("../../web/dist/ko.js")),
    ("/grammars.js", SCRIPT, include_bytes!("../../web/dist/grammars.js")),
    ("/app.css", "text/css; charset=utf-8", include_bytes!("../../web/dist/app.css")),
    ("/worker.js", SCRIPT, include_bytes!("../../web/dist/worker.js")),
    ("/manifest.json", "application/manifest+json", include_bytes!("../../web/dist/manifest.json")),
    ("/icon.svg", "image/svg+xml", include_bytes!("../../web/dist/icon.svg")),
    ("/icon.png", "image/png", include_bytes!("../../web/dist/icon.png")),
];

pub fn router() -> Router<App> {
    let router = FILES.into_iter().fold(Router::new(), |router, (path, content_type, body)| {
        let tag = format!("W/\"{}\"", digest(body));
        let serve = async move |request: HeaderMap| {
            let headers = [
                (header::CONTENT_TYPE, content_type),
                (header::CONTENT_SECURITY_POLICY, POLICY),
                (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
                (header::REFERRER_POLICY, "no-referrer"),
                // The names are fixed, so a browser has to ask whether its copy is still the current one.
                (header::CACHE_CONTROL, "no-cache"),
                (header::ETAG, tag.as_str()),
            ];
            let is_current = request.get(header::IF_NONE_MATCH).is_some_and(|theirs| *theirs == tag);
            if is_current {
                (StatusCode::NOT_MODIFIED, headers).into_response()
            } else {
                (headers, body).into_response()
            }
        };
        router.route(path, get(serve))
    });
    router.layer(CompressionLayer::new())
}
