//! The note that lets this user's clients sign in without a token.

pub use pergola_sdk::local::{Announcement, Home, prove};
