//! Runs one agent until it is stopped or loses its access.

use crate::profile::Profile;
use anyhow::{Context, anyhow, bail};
use pergola_sdk::engine::OpenAi;
use pergola_sdk::rules::names::fold;
use pergola_sdk::wire::ErrorCode;
use pergola_sdk::{Agent, ChatClient, Error, program};
use std::time::Duration;

#[derive(clap::Args)]
pub struct Args {
    /// What writes the answers: openai, for OpenAI and every server with its API
    #[arg(long)]
    engine: Option<String>,
    /// A room to join, by name or id; may be repeated. The agent also serves its other rooms
    #[arg(long = "room", value_name = "ROOM")]
    rooms: Vec<String>,
    /// The name that people @mention [default: the engine's]
    #[arg(long)]
    name: Option<String>,
    /// The Pergola server [default: the one on this computer]
    #[arg(long, env = "PERGOLA_SERVER", value_name = "URL", hide_env_values = true)]
    server: Option<String>,
    /// The agent's token; not needed on the server's computer
    #[arg(long, env = "PERGOLA_TOKEN", hide_env_values = true)]
    token: Option<String>,
    #[arg(long, help = format!("[default: the only model that the server offers, else {}]", OpenAi::DEFAULT_MODEL))]
    model: Option<String>,
    /// The model server, such as http://127.0.0.1:11434/v1 [default: OpenAI's]
    #[arg(long, env = "OPENAI_BASE_URL", value_name = "URL", hide_env_values = true)]
    base_url: Option<String>,
    /// The variable that holds the API key [default: OPENAI_API_KEY]
    #[arg(long, value_name = "NAME")]
    api_key_env: Option<String>,
    /// The agent's persona
    #[arg(long, value_name = "TEXT")]
    system_prompt: Option<String>,
    /// A YAML file with these settings, or the NAME of ~/.pergola/agents/NAME.yaml
    #[arg(long)]
    profile: Option<String>,
    /// The most tokens in one reply [default: the model server's]
    #[arg(long, value_name = "N")]
    max_tokens: Option<u32>,
    /// [default: the model server's]
    #[arg(long, value_name = "T")]
    temperature: Option<f64>,
    /// How long one answer may take [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = program::seconds)]
    turn_timeout: Option<Duration>,
    /// How much of a room's earlier messages the model is given
    #[arg(long, value_name = "BYTES", default_value_t = Agent::DEFAULT_HISTORY_BUDGET)]
    history_budget: usize,
    /// A question that has waited longer shows as missed [default: 3600]
    #[arg(long, value_name = "SECONDS", value_parser = program::seconds)]
    max_age: Option<Duration>,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let stop = program::stop_signal().context("cannot listen for signals")?;
    tokio::select! {
        outcome = serve(args) => outcome,
        () = stop => Ok(()),
    }
}

async fn serve(mut args: Args) -> anyhow::Result<()> {
    if let Some(profile) = &args.profile {
        let profile = Profile::load(profile)?;
        args.fill_from(profile);
    }
    let engine_name = match args.engine.as_deref().map(str::to_lowercase) {
        Some(name) if name == "openai" => name,
        Some(name) => bail!("there is no engine {name}; this version has: openai"),
        None => bail!("say which engine to run, as in: agent-cli --engine openai --room r1"),
    };
    let engine = openai(&args)?;
    let client = connect(&args, &engine_name).await?;
    match engine.model().await {
        Ok(model) => tracing::info!("using {} at {}", pergola_sdk::text::printable(model), engine.address()),
        // The model server may be started later, and each turn tries again.
        Err(error) => tracing::warn!("{}", pergola_sdk::text::printable(&error.to_string())),
    }

    let mut agent = Agent::new(engine)
        .system_prompt(args.system_prompt.unwrap_or_default())
        .turn_timeout(args.turn_timeout.unwrap_or(Agent::DEFAULT_TURN_TIMEOUT))
        .history_budget(args.history_budget);
    if args.max_age.is_some() {
        agent = agent.max_age(args.max_age);
    }
    Ok(agent.run(client, &args.rooms).await?)
}

impl Args {
    /// Flags and the environment come before the file.
    fn fill_from(&mut self, profile: Profile) {
        self.name = self.name.take().or(profile.name);
        self.engine = self.engine.take().or(profile.engine);
        self.model = self.model.take().or(profile.model);
        self.base_url = self.base_url.take().filter(|url| !url.is_empty()).or(profile.base_url);
        self.api_key_env = self.api_key_env.take().or(profile.api_key_env);
        self.system_prompt = self.system_prompt.take().or(profile.system_prompt);
        self.max_tokens = self.max_tokens.or(profile.max_tokens);
        self.temperature = self.temperature.or(profile.temperature);
        if self.rooms.is_empty() {
            self.rooms = profile.rooms;
        }
    }
}

/// Applies a builder's setting if there is a value for it.
fn with<Builder, T>(builder: Builder, value: Option<T>, set: impl FnOnce(Builder, T) -> Builder) -> Builder {
    match value {
        Some(value) => set(builder, value),
        None => builder,
    }
}

fn openai(args: &Args) -> anyhow::Result<OpenAi> {
    let builder = with(OpenAi::builder(), args.base_url.as_ref(), |builder, url| builder.base_url(url));
    let builder = with(builder, args.api_key_env.as_ref(), |builder, name| builder.api_key_variable(name));
    let builder = with(builder, args.model.as_ref(), |builder, model| builder.model(model));
    let builder = with(builder, args.max_tokens, |builder, tokens| builder.max_tokens(tokens));
    if args.temperature.is_some_and(|temperature| !(0.0..f64::INFINITY).contains(&temperature)) {
        bail!("the temperature must be a number from 0 up, such as 0.7");
    }
    Ok(with(builder, args.temperature, |builder, temperature| builder.temperature(temperature)).build()?)
}

async fn connect(args: &Args, engine: &str) -> anyhow::Result<ChatClient> {
    let builder = ChatClient::builder().agent(args.name.as_deref().unwrap_or(engine)).engine_label(engine);
    let builder = with(builder, args.server.as_ref(), |builder, url| builder.server(url));
    let builder = with(builder, args.token.clone(), |builder, token| builder.token(token));
    let client = builder.connect().await.map_err(|error| match (&error, error.code()) {
        (Error::NameInUse(_), _) => anyhow!("{error}; give this one another with --name"),
        (_, Some(ErrorCode::Conflict)) => anyhow!("{error} with --name"),
        (_, Some(ErrorCode::Unauthenticated)) => anyhow!("{error}; get a new one with `client-cli agents token NAME`"),
        _ => error.into(),
    })?;
    let actual = &client.me().display_name;
    if args.name.as_ref().is_some_and(|name| fold(name.trim()) != fold(actual)) {
        tracing::warn!("the token is {actual}'s, so that is this agent's name");
    }
    Ok(client)
}
