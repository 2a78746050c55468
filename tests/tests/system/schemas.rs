//! The two databases have one schema. Each is described in lines such as `rooms column name text not null`.

use pergola_tests::{Database, Postgres, TestApp};
use sqlx::{ConnectOptions, Connection, PgConnection, sqlite::SqliteConnectOptions};
use std::collections::BTreeSet;

/// What nodes need to share a database, by how its lines begin.
const ONLY_POSTGRES: &[&str] = &[
    "changes ",
    "hosts ",
    "nodes ",
    "presence ",
    "rooms column version ",
    "rooms column reshaped_at ",
    "entries index (participant_id, client_id) ",
];
/// What only a single writer can use.
const ONLY_SQLITE: &[&str] = &["journal_end ", "sent_ids"];

/// A key of SQLite's is never null here, and one that is the row's number has no index of its own.
const DESCRIBE_SQLITE: &str = "
    WITH t AS (SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE '%sqlite%' AND name NOT LIKE '%sqlx%')
    SELECT t.name || ' column ' || c.name || ' ' || lower(c.type) || iif(c.[notnull] OR c.pk, ' not null', '')
    FROM t, pragma_table_xinfo(t.name) c
    UNION ALL
    SELECT t.name || ' index (' || group_concat(c.name, ', ' ORDER BY pk) || ') unique'
    FROM t, pragma_table_info(t.name) c WHERE pk GROUP BY t.name
    UNION ALL
    SELECT t.name || ' index (' || group_concat(coalesce(c.name, '?'), ', ' ORDER BY seqno) || ')'
           || iif(i.[unique], ' unique', '') || iif(i.partial, ' partial', '')
    FROM t, pragma_index_list(t.name) i, pragma_index_info(i.name) c GROUP BY t.name, i.name
    UNION ALL
    SELECT t.name || ' key (' || group_concat([from], ', ' ORDER BY seq) || ') ' || [table] || ' ' || lower(on_delete)
    FROM t, pragma_foreign_key_list(t.name) GROUP BY t.name, id";

const DESCRIBE_POSTGRES: &str = "
    WITH t AS (SELECT oid, relname::text AS name FROM pg_class
               WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r' AND relname NOT LIKE '%sqlx%'),
    lists AS (
        SELECT indrelid AS owner, 'index' AS kind, indkey::int2[] AS numbers,
               concat(CASE WHEN indisunique THEN ' unique' END, CASE WHEN indpred NOTNULL THEN ' partial' END) AS rest
        FROM pg_index
        UNION ALL
        SELECT conrelid, 'key', conkey, concat(' ', confrelid::regclass, ' ',
               CASE confdeltype WHEN 'c' THEN 'cascade' WHEN 'n' THEN 'set null' WHEN 'a' THEN 'no action' END)
        FROM pg_constraint WHERE contype = 'f')
    SELECT concat(name, ' column ', attname, ' ',
                  CASE atttypid::regtype::text WHEN 'bigint' THEN 'integer' WHEN 'double precision' THEN 'real'
                       WHEN 'bytea' THEN 'blob' ELSE atttypid::regtype::text END,
                  CASE WHEN attnotnull THEN ' not null' END)
    FROM t JOIN pg_attribute ON attrelid = t.oid WHERE attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT concat(name, ' ', kind, ' (', (
               SELECT string_agg(coalesce(attname, '?'), ', ' ORDER BY place)
               FROM unnest(numbers) WITH ORDINALITY AS list (number, place)
               LEFT JOIN pg_attribute ON attrelid = owner AND attnum = number), ')', rest)
    FROM t JOIN lists ON owner = t.oid";

async fn describe(database: &Database) -> BTreeSet<String> {
    let lines = if let Database::Sqlite(path) = database {
        let mut connection = SqliteConnectOptions::new().filename(path).connect().await.unwrap();
        sqlx::query_scalar(DESCRIBE_SQLITE).fetch_all(&mut connection).await
    } else {
        let mut connection = PgConnection::connect(&database.url().unwrap()).await.unwrap();
        sqlx::query_scalar(DESCRIBE_POSTGRES).fetch_all(&mut connection).await
    };
    lines.unwrap().into_iter().collect()
}

fn without(mut schema: BTreeSet<String>, exceptions: &[&str]) -> BTreeSet<String> {
    for exception in exceptions {
        let before = schema.len();
        schema.retain(|line| !line.starts_with(exception));
        assert!(schema.len() < before, "the exception `{exception}` is no longer needed");
    }
    schema
}

/// Deleting a row that one of these refers to would read a whole table. `installation` has one row.
fn keys_with_no_index(schema: &BTreeSet<String>) -> Vec<&String> {
    let lacks_index = |line: &&String| {
        let Some((key, _)) = line.split_once(')').filter(|_| line.contains(" key (")) else { return false };
        let index = key.replace(" key (", " index (");
        !schema.iter().filter_map(|other| other.strip_prefix(&index)).any(|rest| rest.starts_with([',', ')']))
    };
    schema.iter().filter(lacks_index).filter(|line| !line.starts_with("installation ")).collect()
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_schemas_are_alike_and_every_foreign_key_has_an_index() {
    let server = Postgres::start().await;
    let sqlite = describe(&TestApp::on(None, &[]).await.database).await;
    let postgres = describe(&TestApp::on(Some(&server), &[]).await.database).await;
    for schema in [&sqlite, &postgres] {
        assert!(schema.contains("entries index (room_id, seq) unique"), "{schema:#?}");
        assert_eq!(keys_with_no_index(schema), Vec::<&String>::new());
    }
    let sqlite = without(sqlite, ONLY_SQLITE);
    let postgres = without(postgres, ONLY_POSTGRES);
    let only_sqlite = Vec::from_iter(sqlite.difference(&postgres));
    let only_postgres = Vec::from_iter(postgres.difference(&sqlite));
    assert!(sqlite == postgres, "only in SQLite: {only_sqlite:#?}\nonly in PostgreSQL: {only_postgres:#?}");
}
