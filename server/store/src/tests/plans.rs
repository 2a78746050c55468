//! How SQLite would run the store's statements. It gathers no statistics, so a large database gets the same plans.

use super::*;
use sqlx::{AssertSqlSafe, Row};
use std::{fs, path::Path};

/// These grow with all that a team does, and have no limit.
const GROWING: [&str; 14] = [
    "calls",
    "copies",
    "deliveries",
    "entries",
    "file_chunks",
    "files",
    "inbox",
    "passages",
    "run_parts",
    "runs",
    "thread_members",
    "threads",
    "turn_prompts",
    "turns",
];
/// Partial indexes that hold only work in progress.
const SMALL_INDEXES: [&str; 3] = ["calls_running", "files_unread", "runs_active"];

/// The string literals of the source that begin as a statement does, and have a condition.
fn statements(path: &Path) -> Vec<String> {
    if path.is_dir() {
        let paths = fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
        return paths.filter(|path| path.file_stem().unwrap() != "tests").flat_map(|path| statements(&path)).collect();
    }
    let is_statement = |text: &&str| {
        let verbs = ["SELECT ", "INSERT ", "UPDATE ", "DELETE ", "WITH "];
        verbs.iter().any(|verb| text.starts_with(verb)) && text.contains("WHERE")
    };
    fs::read_to_string(path).unwrap().split('"').filter(is_statement).map(Into::into).collect()
}

fn is_whole_scan(step: &str) -> bool {
    let ["SCAN", table, rest @ ..] = &Vec::from_iter(step.split(' '))[..] else { return false };
    let is_alias = table.len() == 1;
    (is_alias || GROWING.contains(table)) && !SMALL_INDEXES.iter().any(|index| rest.contains(index))
}

#[tokio::test]
async fn no_statement_reads_the_whole_of_a_table_that_grows() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(&folder.path().join("db")).await.unwrap();
    let sql::Pool::Sqlite(writer, _) = &store.writer else { unreachable!() };
    let mut planned = 0;
    let mut scanning = Vec::new();
    for statement in statements(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src")) {
        let explain = sqlx::raw_sql(AssertSqlSafe(format!("EXPLAIN QUERY PLAN {statement}")));
        // It is a part of a statement that is built, or is for PostgreSQL.
        let Ok(plan) = explain.fetch_all(writer).await else { continue };
        planned += 1;
        if plan.iter().any(|step| is_whole_scan(step.get("detail"))) {
            scanning.push(statement);
        }
    }
    assert!(planned > 150, "only {planned} statements were found");
    assert!(scanning.is_empty(), "{scanning:#?}");
}
