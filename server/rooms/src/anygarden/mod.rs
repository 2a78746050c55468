//! All that the server does differently for Anygarden's clients: those that do not offer `pergola.v1`.
//!
//! Nothing of it is stored, or known to the rules. `wording` and `steering` change a message on its way to their
//! socket, and `signs` reads what their agents send.

pub mod assignment;
pub(crate) mod signs;
pub(crate) mod steering;
pub(crate) mod wording;
