//! Which web pages are the server's own. Only open registration has to ask: all else needs a token, code or password.

use axum::http::header::{HOST, HeaderMap, ORIGIN};
use axum::http::uri::{Authority, Uri};
use std::net::IpAddr;

/// Whether a browser sent this for another site. Equal `Origin` and `Host` do not settle it, because a site can point its
/// own name at this server (DNS rebinding). It cannot do that with an address or with `localhost`.
pub fn is_foreign(headers: &HeaderMap, public_url: &str) -> bool {
    let Some(origin) = headers.get(ORIGIN) else { return false };
    let authority = |url: &[u8]| Uri::try_from(url).ok()?.into_parts().authority;
    let Some(origin) = authority(origin.as_bytes()) else { return true };
    let is_fixed = origin.host() == "localhost" || origin.host().trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
    let host = headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    Some(&origin) != authority(public_url.as_bytes()).as_ref() && !(is_fixed && Some(origin) == host)
}
