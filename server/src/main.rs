//! `pergola`: the server's command line.

use anyhow::Context;
use clap::{Parser, Subcommand, builder::BoolishValueParser};
use pergola_sdk::{engine::EngineKind, local::Home, profile::Profile, program};
use pergola_server::{Config, Provider, Server};
use std::io::{IsTerminal, Write};
use std::net::{SocketAddr, ToSocketAddrs};
use std::{env, path::PathBuf, process::ExitCode};

/// The Pergola chat server: rooms that people and AI agents share.
#[derive(Parser)]
#[command(name = "pergola", version)]
struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Open a room with scripted agents, in a data folder of its own, to try Pergola without a model
    #[arg(long)]
    demo: bool,
    /// The folder for the database [default: data, in PERGOLA_HOME or ~/.pergola]
    #[arg(long, global = true, env = "PERGOLA_DATA", value_name = "DIR")]
    data: Option<PathBuf>,
    /// Run on PostgreSQL, which any number of servers may share; the variable keeps a password out of the process list
    #[arg(long, global = true, env = "PERGOLA_DATABASE_URL", value_name = "URL", hide_env_values = true)]
    database_url: Option<String>,
    /// The address to listen on; port 0 picks a free one
    #[arg(long, env = "PERGOLA_LISTEN", value_name = "HOST:PORT", default_value = "127.0.0.1:8000", value_parser = address)]
    listen: SocketAddr,
    /// The address that people use, for set-up and invitation links
    #[arg(long, env = "PERGOLA_PUBLIC_URL", value_name = "URL", value_parser = web_address)]
    public_url: Option<String>,
    /// Let anyone register; on a server that is not set up, the first to do so is its admin
    #[arg(long, env = "PERGOLA_OPEN_REGISTRATION", value_parser = BoolishValueParser::new())]
    open_registration: bool,
    /// Messages a second from one member, past which the sender is slowed; 0 for no limit
    #[arg(long, env = "PERGOLA_SEND_RATE", value_name = "N", default_value_t = Config::DEFAULT_SEND_RATE)]
    send_rate: u32,
    /// Let admins add agents like this profile, such as a coding agent in a sandbox; may be repeated
    #[arg(long, env = "PERGOLA_HOST_PROFILES", value_name = "PROFILE", value_delimiter = ',')]
    host_profile: Vec<String>,
    /// Do not open a browser on the first start, or for the demo
    #[arg(long, env = "PERGOLA_NO_OPEN", value_parser = BoolishValueParser::new())]
    no_open: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Print a new password for someone who has forgotten theirs, and sign them out everywhere
    ResetPassword { email: String },
    /// Copy the installation in --data, whose server is stopped, into the empty database at --database-url
    CopyToPostgres,
}

fn main() -> ExitCode {
    program::main("pergola", async || {
        let (args, home) = (Args::parse(), Home::find()?.path().to_owned());
        let data = args.data.clone().unwrap_or_else(|| home.join(if args.demo { "demo" } else { "data" }));
        let mut config = Config::new(data);
        config.database_url = args.database_url.as_deref().filter(|url| !url.trim().is_empty()).map(Into::into);
        match &args.command {
            Some(Command::ResetPassword { email }) => {
                let password =
                    pergola_server::reset_password(&config, email).await.map_err(anyhow::Error::from_boxed)?;
                writeln!(std::io::stdout(), "{}", password.expose())?;
            }
            Some(Command::CopyToPostgres) => copy(&config).await?,
            None => serve(args, config, home).await?,
        }
        anyhow::Ok(ExitCode::SUCCESS)
    })
}

async fn copy(config: &Config) -> anyhow::Result<()> {
    let url = config.database_url.as_ref().context("say where to, with --database-url or PERGOLA_DATABASE_URL")?;
    let counts = pergola_server::copy_to_postgres(&config.data, url).await.map_err(anyhow::Error::from_boxed)?;
    let lines: String = counts.iter().map(|(table, rows)| format!("{rows:>10} {table}\n")).collect();
    Ok(writeln!(std::io::stdout(), "{lines}Copied and verified. Start the server with the same --database-url.")?)
}

async fn serve(args: Args, mut config: Config, home: PathBuf) -> anyhow::Result<()> {
    let shutdown = program::stop_signal().context("cannot listen for signals")?;
    config.providers = providers(&args, &Home::at(&home))?;
    config.demo = args.demo;
    config.listen = args.listen;
    config.public_url = args.public_url;
    config.open_registration = args.open_registration;
    config.send_rate = args.send_rate;
    config.owner_name = env::var("USER").or_else(|_| env::var("USERNAME")).unwrap_or(config.owner_name);
    config.home = Some(home);
    let is_first_start = !config.data.exists() || config.data.read_dir().is_ok_and(|mut files| files.next().is_none());
    let place = if config.database_url.is_some() { "PostgreSQL".to_owned() } else { config.data.display().to_string() };

    let server = Server::start(config).await?;
    let mut banner = format!("Pergola is running at {} (data in {place})\n", server.url());
    let link = match server.setup_link() {
        _ if args.demo => Some(("Open the demo with this link", server.owner_link())),
        link => link.map(|link| ("Set your email and password with this one-time link", link.to_owned())),
    };
    if let Some((purpose, link)) = link {
        banner += &format!("\n{purpose}:\n  {link}\n");
        if (is_first_start || args.demo) && !args.no_open && has_desktop() {
            webbrowser::open(&link).ok();
        }
    }
    banner +=
        "\nOn this computer, no sign-in is needed:\n  agent-cli --engine openai --room r1\n  client-cli --room r1\n";
    // Nobody has to be reading: a closed pipe is no reason to stop serving.
    std::io::stdout().write_all(banner.as_bytes()).ok();
    server.run(shutdown).await;
    Ok(())
}

/// The operator's profiles, and then what the environment sets up under other names.
fn providers(args: &Args, home: &Home) -> anyhow::Result<Vec<Provider>> {
    let mut providers = Vec::new();
    for name in &args.host_profile {
        let profile = Profile::load(name, home)?;
        anyhow::ensure!(
            args.demo || profile.engine != Some(EngineKind::Fake),
            "{name}: the engine fake plays a script; add --demo to allow it"
        );
        let provider = Provider::from_profile(profile.clone())?;
        profile.build_engine(home).with_context(|| name.clone())?;
        anyhow::ensure!(
            providers.iter().all(|other: &Provider| other.id() != provider.id()),
            "two profiles are named {}; give each its own name",
            provider.id()
        );
        providers.push(provider);
    }
    let mut usual = Provider::from_environment();
    usual.retain(|usual| providers.iter().all(|own| own.id() != usual.id()));
    Ok([providers, usual].concat())
}

/// Without one, opening a link would start a text browser on top of the server.
fn has_desktop() -> bool {
    let has_display = ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| env::var_os(name).is_some());
    std::io::stdout().is_terminal() && (has_display || cfg!(any(target_os = "macos", windows)))
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let resolved = text.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    resolved.ok_or("write it as HOST:PORT, such as 127.0.0.1:8000")
}

fn web_address(text: &str) -> Result<String, &'static str> {
    let host = text.strip_prefix("https://").or_else(|| text.strip_prefix("http://"));
    let is_plain = host.is_some_and(|host| !host.is_empty() && !host.contains(['#', '?', ' ', '@']));
    is_plain.then(|| text.to_owned()).ok_or("write it as a web address, such as https://chat.example.com")
}
