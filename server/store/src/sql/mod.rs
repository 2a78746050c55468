//! One way to run SQL on SQLite and on PostgreSQL.
//!
//! Statements are written in what both accept. Integers are `i64`, and JSON is text. The PostgreSQL schema defines
//! `instr`, `hex` and `->>` on text to match SQLite's. `column || ''` keeps SQLite's planner off that column's index.

mod pool;
mod query;
mod statement;
mod value;

pub use pool::{Connection, On, Pool, Raw};
pub use query::{Query, build, padded, query, query_as, query_scalar};
pub use value::{Text, Value};

/// Each statement crosses a thread, so rows go in together; each row count is one more prepared statement.
pub const ROWS_PER_INSERT: usize = 64;
