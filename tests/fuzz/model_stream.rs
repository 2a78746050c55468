//! A model server's answer, read by both engines over loopback.
#![no_main]

use pergola_sdk::engine::{Anthropic, Draft, Engine, Entry, OpenAi, Prompt};
use pergola_wire::build;
use std::sync::{LazyLock, Mutex};
use tokio::{net::TcpListener, runtime::Runtime};

static ANSWER: Mutex<Vec<u8>> = Mutex::new(Vec::new());
static ENGINES: LazyLock<(Runtime, OpenAi, Anthropic)> = LazyLock::new(|| {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    let model = axum::Router::new().fallback(async |_: String| ANSWER.lock().unwrap().clone());
    runtime.spawn(axum::serve(listener, model).into_future());
    let openai = OpenAi::builder().base_url(&url).api_key("k").model("m").build().unwrap();
    (runtime, openai, Anthropic::builder().base_url(&url).api_key("k").model("m").build().unwrap())
});

libfuzzer_sys::fuzz_target!(|answer: &[u8]| {
    let (runtime, openai, anthropic) = &*ENGINES;
    *ANSWER.lock().unwrap() = answer.to_vec();
    let prompt = build!(Prompt { entries: vec![Entry::User("hi".into())] });
    runtime.block_on(openai.respond(&prompt, &Draft::default())).ok();
    runtime.block_on(anthropic.respond(&prompt, &Draft::default())).ok();
});
