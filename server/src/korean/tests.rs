use super::{entries, translate};
use regex::Regex;
use std::path::Path;

/// Every source file that errors come from, with `{}` for each value and continued strings joined.
fn sources() -> String {
    fn read(folder: &Path, all: &mut String) {
        for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() && !path.ends_with("korean") {
                read(&path, all);
            } else if path.is_file() {
                *all += &std::fs::read_to_string(path).unwrap();
            }
        }
    }
    let mut all = String::new();
    for folder in ["src", "rooms/src", "store/src", "../sdk/core/src", "../sdk/wire/src"] {
        read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), &mut all);
    }
    let joined = Regex::new(r"\\\n\s*").unwrap().replace_all(&all, "").replace("\\\"", "”");
    Regex::new(r"\{[\w:?.]*\}").unwrap().replace_all(&joined, "{}").into_owned()
}

#[test]
fn the_catalogue_has_the_errors_that_the_source_has() {
    let sources = sources();
    let known: Vec<_> = entries().map(|(english, _)| english.replace('"', "”")).collect();
    let stale: Vec<_> = known.iter().filter(|english| !sources.contains(&format!("\"{english}\""))).collect();
    assert!(stale.is_empty(), "take these out of errors.tsv: {stale:#?}");
    let error =
        Regex::new(r#"(?:ApiError::\w+\(|ErrorCode::\w+,|on_conflict\()\s*(?:format!\(\s*)?"([^"]+)""#).unwrap();
    let mut missing: Vec<_> = error.captures_iter(&sources).map(|found| found[1].to_owned()).collect();
    missing.retain(|english| !known.contains(english));
    assert!(missing.is_empty(), "add these to errors.tsv: {missing:#?}");
}

#[test]
fn every_error_is_translated_with_its_values() {
    for (english, korean) in entries() {
        let mut expected = korean.to_owned();
        let mut detail = english.to_owned();
        for number in 1..=english.matches("{}").count() {
            detail = detail.replacen("{}", &format!("<{{{number}}}>"), 1);
            expected = expected.replace(&format!("{{{number}}}"), &format!("<{{{number}}}>"));
        }
        assert_eq!(translate(&detail), Some(expected));
    }
    assert_eq!(translate("Something that a model server said"), None);
}
