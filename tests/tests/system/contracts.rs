//! The committed copies of what is generated from the Rust types. `scripts/generate` rewrites them.

use pergola_tests::TestApp;
use serde_json::json;
use std::path::Path;

fn check(file: &str, current: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(file);
    if std::env::var_os("PERGOLA_GENERATE").is_some() {
        std::fs::write(&path, current).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == current, "{file} is stale; run scripts/generate");
}

#[test]
fn the_typescript_types_are_current() {
    check("web/src/api/types.ts", &pergola_wire::schema::typescript());
}

#[tokio::test]
async fn the_openapi_document_is_current_and_whole() {
    let app = TestApp::start().await;
    let (_, document) = app.boss().http("GET /openapi.json", serde_json::Value::Null).await;
    let text = format!("{document:#}\n");
    for name in text.split("#/components/schemas/").skip(1).filter_map(|rest| rest.split('"').next()) {
        assert!(document["components"]["schemas"][name].is_object(), "{name} is referred to but not described");
    }
    assert_eq!(
        document["components"]["schemas"]["TaskState"]["enum"],
        json!(["open", "in_progress", "done", "unknown"])
    );
    for (path, operations) in document["paths"].as_object().unwrap() {
        for operation in operations.as_object().unwrap().values() {
            let parameters = operation["parameters"].as_array().into_iter().flatten();
            let in_path = parameters.filter(|parameter| parameter["in"] == "path");
            assert_eq!(in_path.count(), path.matches('{').count(), "{path}");
        }
    }
    check("docs/openapi.json", &text);
}
