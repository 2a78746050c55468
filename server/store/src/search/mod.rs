//! One index for people's search and agents' recall, alike on both databases.
//!
//! Each room's text is cut into blocks of about 4 KiB, and a block's [`signature`] tells which parts of words it may
//! hold, in any script. The [`catalogue`] uses those to choose blocks. They are then [`read`], as is the tail that
//! [`index`] has not reached, and `pergola_core::search` ranks what is in them.
//!
//! The index only grows: an edit is indexed at its own entry, and what was deleted is not found when its block is read.

mod candidates;
mod catalogue;
mod decisions;
mod find;
mod index;
mod needle;
mod read;
mod recall;
mod signature;

pub(super) use catalogue::Segments;
pub use find::Filter;
pub use recall::Recalled;

/// A table whose rows are indexed. Each has a `position`, a `room_id` and a `content`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Shelf {
    Log,
    Files,
}

impl Shelf {
    const ALL: [Self; 2] = [Self::Log, Self::Files];

    fn table(self) -> &'static str {
        match self {
            Self::Log => "entries",
            Self::Files => "passages",
        }
    }

    /// The column that orders one room's rows.
    fn key(self) -> &'static str {
        match self {
            Self::Log => "seq",
            Self::Files => "position",
        }
    }
}
