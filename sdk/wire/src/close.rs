use std::fmt;

/// Why the server closed a socket, and so what the client should do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CloseReason {
    ShuttingDown,
    FrameTooLarge,
    ServerFault,
    /// The token was rotated, revoked or has expired.
    Revoked,
    /// The member was removed, or the room deleted.
    Removed,
    /// The client fell too far behind. Nothing is lost: it resumes from its position.
    SlowReader,
    /// The same agent opened a newer socket to the room.
    Superseded,
}

const TABLE: [(CloseReason, u16, &str); 7] = [
    (CloseReason::ShuttingDown, 1001, "the server is shutting down"),
    (CloseReason::FrameTooLarge, 1009, "a frame was larger than 1 MiB"),
    (CloseReason::ServerFault, 1011, "the server had a fault"),
    (CloseReason::Revoked, 4001, "the token was revoked or has expired"),
    (CloseReason::Removed, 4003, "no longer a member of the room"),
    (CloseReason::SlowReader, 4008, "reading too slowly; reconnect with since_seq"),
    (CloseReason::Superseded, 4040, "superseded"),
];

impl CloseReason {
    pub fn from_code(code: u16) -> Option<Self> {
        TABLE.iter().find(|row| row.1 == code).map(|row| row.0)
    }

    pub fn code(self) -> u16 {
        TABLE[self as usize].1
    }

    pub fn text(self) -> &'static str {
        TABLE[self as usize].2
    }

    pub fn can_reconnect(self) -> bool {
        !matches!(self, Self::Revoked | Self::Removed | Self::Superseded)
    }
}

impl fmt::Display for CloseReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

#[test]
fn the_table_is_in_variant_order() {
    for (reason, code, _) in TABLE {
        assert_eq!(reason.code(), code);
    }
}
