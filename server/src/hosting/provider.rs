//! The model servers that hosted agents may use. Only the operator names them: a request picks one by its id, so it
//! can neither reach another address nor send a key anywhere.

use super::scripted::{self, Scripted};
use pergola_sdk::engine::{Draft, EngineError, Entry, OpenAi, Prompt};
use pergola_sdk::{Agent, Engine};
use pergola_wire::build;
use pergola_wire::rest::{Provider as Description, Secret, Trial};
use std::time::Duration;

const PROBE_TIMEOUT: Duration = Duration::from_secs(2);
/// A local server may have to load the model first.
const TRIAL_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone, Debug)]
pub struct Provider {
    pub(crate) id: String,
    label: String,
    source: Source,
}

#[derive(Clone, Debug)]
enum Source {
    /// Set up by the operator. An empty address is OpenAI's.
    Configured {
        address: Secret,
        key: Secret,
    },
    /// Offered in case it is running.
    Local {
        address: Secret,
    },
    Scripted,
}

impl Provider {
    /// A server with OpenAI's API. An empty `base_url` is OpenAI's own, and an empty `key` is none.
    pub fn openai_compatible(id: &str, label: &str, base_url: &str, key: Secret) -> Self {
        Self {
            id: id.to_owned(),
            label: label.to_owned(),
            source: Source::Configured { address: base_url.into(), key },
        }
    }

    /// What `OPENAI_API_KEY` and `OPENAI_BASE_URL` set up, and then Ollama and llama.cpp at their usual addresses, or
    /// at `PERGOLA_OLLAMA_URL` and `PERGOLA_LLAMA_URL`.
    pub fn from_environment() -> Vec<Self> {
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
        let local = |id: &str, label: &str, name: &str, usual: &str| {
            let address = variable(name).unwrap_or_else(|| usual.to_owned()).into();
            Self { id: id.to_owned(), label: label.to_owned(), source: Source::Local { address } }
        };
        let (address, key) = (variable("OPENAI_BASE_URL"), variable("OPENAI_API_KEY"));
        let label = if address.is_some() { "OpenAI-compatible" } else { "OpenAI" };
        let is_set = address.is_some() || key.is_some();
        let openai = is_set.then(|| {
            Self::openai_compatible("openai", label, &address.unwrap_or_default(), key.unwrap_or_default().into())
        });
        let locals = [
            local("ollama", "Ollama", "PERGOLA_OLLAMA_URL", "http://127.0.0.1:11434/v1"),
            local("llama.cpp", "llama.cpp", "PERGOLA_LLAMA_URL", "http://127.0.0.1:8080/v1"),
        ];
        openai.into_iter().chain(locals).collect()
    }

    pub(super) fn scripted() -> Self {
        Self { id: scripted::ENGINE.to_owned(), label: "Scripted (no model)".to_owned(), source: Source::Scripted }
    }

    /// What the roster shows as the engine of this provider's agents.
    pub(crate) fn engine_name(&self) -> &'static str {
        if matches!(self.source, Source::Scripted) { scripted::ENGINE } else { "openai" }
    }

    /// `None` for the scripted one. Address and key are always given, so that the environment's never stand in.
    fn openai(&self, model: Option<&str>) -> Result<Option<OpenAi>, EngineError> {
        let (address, key) = match &self.source {
            Source::Configured { address, key } => (address, key.clone()),
            Source::Local { address } => (address, Secret::default()),
            Source::Scripted => return Ok(None),
        };
        let mut builder = OpenAi::builder().base_url(address.expose()).api_key(key);
        if let Some(model) = model {
            builder = builder.model(model);
        }
        builder.build().map(Some).map_err(|error| EngineError::Failed(error.to_string()))
    }

    pub(super) fn agent(&self, model: Option<&str>) -> Result<Agent, EngineError> {
        Ok(self.openai(model)?.map_or_else(|| Agent::new(Scripted::named(model)), Agent::new))
    }

    pub(crate) async fn models(&self) -> Result<Vec<String>, EngineError> {
        match self.openai(None)? {
            Some(engine) => engine.models().await,
            None => Ok(scripted::names()),
        }
    }

    pub(crate) async fn describe(&self) -> Description {
        let is_local = matches!(self.source, Source::Local { .. });
        let answers = async {
            tokio::time::timeout(PROBE_TIMEOUT, self.models())
                .await
                .is_ok_and(|models| models.is_ok_and(|models| !models.is_empty()))
        };
        build!(Description {
            id: self.id.clone(),
            label: self.label.clone(),
            address: self.openai(None).ok().flatten().map(|engine| engine.address()).unwrap_or_default(),
            ready: !is_local || answers.await,
            default_model: matches!(self.source, Source::Configured { .. }).then(|| OpenAi::DEFAULT_MODEL.to_owned()),
        })
    }

    /// Has a model answer a greeting, which proves the address, the key and the model's name.
    pub(crate) async fn trial(&self, model: Option<&str>) -> Result<Trial, EngineError> {
        let Some(engine) = self.openai(model)? else {
            return Ok(build!(Trial { model: scripted::ENGINE.to_owned() }));
        };
        let (prompt, draft) = (
            build!(Prompt { entries: vec![Entry::User("Reply with the one word: ready".to_owned())] }),
            Draft::default(),
        );
        let late = || {
            EngineError::Failed(format!(
                "{} gave no answer within {TRIAL_TIMEOUT:?}; try a smaller model",
                engine.address()
            ))
        };
        let reply =
            tokio::time::timeout(TRIAL_TIMEOUT, engine.respond(&prompt, &draft)).await.map_err(|_| late())??;
        Ok(build!(Trial { model: engine.model().await?.to_owned(), reply: reply.text }))
    }
}
