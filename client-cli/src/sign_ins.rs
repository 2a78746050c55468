//! Who this run acts as: a token, a saved sign-in, or the owner of the server on this computer.

use anyhow::{Context, anyhow, bail};
use pergola_sdk::rules::names::fold;
use pergola_sdk::wire::{ErrorCode, rest::Secret};
use pergola_sdk::{Api, ChatClient, anygarden, local::Home};
use serde::{Deserialize, Serialize};

const FILE: &str = "sign-ins.json";

#[derive(clap::Args)]
pub struct Identity {
    /// The Pergola server [default: the one on this computer, else that of the latest login]
    #[arg(long, global = true, env = "PERGOLA_SERVER", value_name = "URL", hide_env_values = true)]
    server: Option<String>,
    /// A saved sign-in, by name or email
    #[arg(long, global = true, value_name = "NAME")]
    pub user: Option<String>,
    /// A token, in place of a saved sign-in
    #[arg(long, global = true, env = "PERGOLA_TOKEN", hide_env_values = true)]
    token: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SignIn {
    pub server: String,
    pub name: String,
    pub email: String,
    pub token: Secret,
}

/// The saved sign-ins, oldest first.
pub struct SignIns {
    home: Home,
    pub all: Vec<SignIn>,
}

impl SignIns {
    pub fn load() -> anyhow::Result<Self> {
        let home = Home::find()?;
        let path = home.path().join(FILE);
        if !path.exists() {
            return Ok(Self { home, all: Vec::new() });
        }
        let all = serde_json::from_str(&pergola_sdk::text::read_settings(&path)?);
        let all = all.map_err(|error| {
            anyhow!("{} is damaged at line {}; delete it and log in again", path.display(), error.line())
        })?;
        Ok(Self { home, all })
    }

    pub fn save(&self) -> anyhow::Result<()> {
        let saved = self.home.write_private(FILE, &serde_json::to_vec_pretty(&self.all)?);
        saved.with_context(|| format!("cannot save the sign-in in {}; check PERGOLA_HOME", self.home.path().display()))
    }
}

impl Identity {
    pub fn server(&self) -> Option<&str> {
        self.server.as_deref().filter(|server| !server.trim().is_empty())
    }

    /// The latest saved sign-in that fits `--server` and `--user`.
    pub async fn saved(&self) -> anyhow::Result<Option<SignIn>> {
        let server = match self.server() {
            Some(server) => Some(Api::new(server)?.address().await?),
            None => None,
        };
        let fits = |saved: &SignIn| {
            server.as_ref().is_none_or(|server| *server == saved.server)
                && self
                    .user
                    .as_deref()
                    .is_none_or(|user| [&saved.name, &saved.email].iter().any(|own| fold(own) == fold(user)))
        };
        Ok(SignIns::load()?.all.into_iter().rfind(fits))
    }

    pub async fn connect(&self) -> anyhow::Result<ChatClient> {
        let mut builder = ChatClient::builder().server(self.server().unwrap_or_default());
        if let Some(token) = self.token.as_deref().filter(|token| !token.trim().is_empty()) {
            builder = builder.token(token);
        } else if self.user.is_some() || !self.is_on_the_servers_computer()? {
            let home = Home::find()?;
            let inherited = self.server().and_then(|server| anygarden::token_for(server, &home));
            match (self.saved().await?, inherited, &self.user) {
                (Some(saved), ..) => builder = builder.server(saved.server).token(saved.token),
                (None, Some(token), _) => builder = builder.token(token),
                (None, None, Some(user)) => bail!("there is no saved sign-in for {user}; run `client-cli login`"),
                _ if self.server().is_some() => {
                    bail!("not signed in to that server; run `client-cli login --server URL`, or pass --token")
                }
                _ => {}
            }
        }
        builder.connect().await.map_err(|error| match error.code() {
            Some(ErrorCode::Unauthenticated) => anyhow!("{error}; run `client-cli login`"),
            _ => error.into(),
        })
    }

    fn is_on_the_servers_computer(&self) -> anyhow::Result<bool> {
        let home = Home::find()?;
        Ok(home.has_server() && Api::discover(self.server(), None, home).is_ok())
    }
}
