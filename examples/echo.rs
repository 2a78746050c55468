//! An agent that repeats what it is told. With `pergola` running: `cargo run -p pergola-examples --example echo`

use pergola_sdk::{ChatClient, wire::Policy};

#[tokio::main]
async fn main() -> pergola_sdk::Result<()> {
    let mut client = ChatClient::builder().agent("echo").connect().await?;
    client.join("r1").await?;
    client
        .on_message(|room, message| async move {
            if room.decide(&message).policy == Policy::Respond {
                room.reply(&message, format!("You said: {}", message.content)).await?;
            }
            Ok(())
        })
        .await
}
