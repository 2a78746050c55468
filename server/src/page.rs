//! The page that set-up and invitation links open.

use crate::app::App;
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::{Router, routing::get};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
                      form-action 'none'; frame-ancestors 'none'; base-uri 'none'";

pub fn router() -> Router<App> {
    let file = |content_type: &'static str, body: &'static str| {
        get(async move || ([(CONTENT_TYPE, content_type), (CONTENT_SECURITY_POLICY, POLICY)], body))
    };
    Router::new()
        .route("/", file("text/html; charset=utf-8", include_str!("../page/index.html")))
        .route("/join.js", file("text/javascript", include_str!("../page/join.js")))
        .route("/join.css", file("text/css", include_str!("../page/join.css")))
}
