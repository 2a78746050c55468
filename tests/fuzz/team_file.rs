//! A team file, which is also read as a profile. Either it loads, or the complaint names it.
#![no_main]

use pergola_sdk::{local::Home, profile::Profile};
use std::sync::LazyLock;
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = FOLDER.path().join("team.yaml");
    std::fs::write(&path, bytes).unwrap();
    let profile = Profile::load(path.to_str().unwrap(), &Home::at(FOLDER.path()));
    for complaint in [Profile::team(&path).err(), profile.err()].into_iter().flatten() {
        assert!(complaint.to_string().contains("team.yaml"), "{complaint}");
    }
});
