//! A model that can call a Rust function. It reads `OPENAI_API_KEY` and `OPENAI_BASE_URL`.
//! With `pergola` running: `cargo run -p pergola-examples --example tools`

use pergola_sdk::{Agent, ChatClient, Tool, engine::OpenAi, schemars};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Factors {
    a: i64,
    b: i64,
}

#[tokio::main]
async fn main() -> pergola_sdk::Result<()> {
    let multiply = Tool::typed("multiply", "Multiplies two integers exactly", |Factors { a, b }, _| async move {
        a.checked_mul(b).map(|product| product.to_string()).ok_or("the product is too large")
    });
    let client = ChatClient::builder().agent("Calculator").connect().await?;
    Agent::new(OpenAi::builder().build()?).tool(multiply).run(client, ["r1"]).await
}
