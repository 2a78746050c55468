//! `agent-cli mcp`

use crate::server;

#[derive(clap::Args)]
pub struct Args {
    /// A room to join, by name or id; may be repeated
    #[arg(long = "room", value_name = "ROOM")]
    rooms: Vec<String>,
    /// The name that people @mention [default: mcp]
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    server: server::Args,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let client = args.server.connect(args.name.as_deref().unwrap_or("mcp"), args.name.is_some(), "mcp").await?;
    for room in &args.rooms {
        client.locate(room).await?;
    }
    Ok(pergola_sdk::mcp::serve_stdio(client.api().clone()).await?)
}
