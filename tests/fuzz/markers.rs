//! What a member writes in a run.
#![no_main]

use pergola_sdk::rules::protocol::marker::{self, Reading};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Reading::Marker { .. } = marker::read(text) {
        assert!(text.contains([':', '：']), "a marker has a colon");
    }
    // Talking about a vote is not voting.
    let quoted = String::from_iter(text.split(['\n', '\r']).map(|line| format!("> {line}\n")));
    assert!(!matches!(marker::read(&quoted), Reading::Marker { .. }));
    assert!(!marker::agrees(&quoted));
    marker::agrees(text);
    marker::score(text);
    marker::is_for_information(text);
});
