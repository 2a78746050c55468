//! Where a hosted agent gets its answers. An agent picks a provider by its id. Only the operator's can start a program.

use super::scripted::{self, Scripted};
use pergola_sdk::engine::{EngineError, EngineKind, Managed, is_chat_model};
use pergola_sdk::{Agent, Engine, Error, local::Home, profile::Profile};
use pergola_store::ProviderRecord;
use pergola_wire::rest::{Hosting, Provider as Description, Secret};
use pergola_wire::{AccountId, build};
use std::time::Duration;

const PROBE_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone, Debug)]
pub struct Provider {
    id: String,
    label: String,
    /// `None` for the demo's scripts.
    profile: Option<Profile>,
    /// It is offered in case it is running.
    is_guess: bool,
    /// If an admin added it.
    stored: Option<Stored>,
}

#[derive(Clone, Debug)]
struct Stored {
    has_key: bool,
    /// Why it cannot be used.
    problem: Option<String>,
}

impl Provider {
    /// Agents like `profile`, whose name is the provider's id. Where the system has no sandbox, one that starts
    /// programs has to name a wrapper.
    pub fn from_profile(profile: Profile) -> Result<Self, Error> {
        let name = profile.shown_name().to_owned();
        profile.check_confinement().map_err(|cause| Error::Setup(format!("{name}: {cause}")))?;
        Ok(Self { id: name.clone(), label: name, profile: Some(profile), is_guess: false, stored: None })
    }

    /// A server with OpenAI's API. An empty `base_url` is OpenAI's own, and an empty `key` is none.
    pub fn openai_compatible(id: &str, label: &str, base_url: &str, key: Secret) -> Self {
        Self::api(EngineKind::OpenAi, id, label, base_url, key)
    }

    /// What the variables of OpenAI, Anthropic and Nous set up, and then Ollama and llama.cpp at their usual
    /// addresses, or at `PERGOLA_OLLAMA_URL` and `PERGOLA_LLAMA_URL`.
    pub fn from_environment() -> Vec<Self> {
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
        let vendors =
            [(EngineKind::OpenAi, "OpenAI"), (EngineKind::Anthropic, "Anthropic"), (EngineKind::Nous, "Nous Portal")];
        let configured = vendors.into_iter().filter_map(|(kind, vendor)| {
            let address = variable(kind.address_variable()?);
            let key = variable(kind.key_variable()?);
            let label = if address.is_some() { format!("{vendor}-compatible") } else { vendor.to_owned() };
            address.as_ref().or(key.as_ref())?;
            Some(Self::api(kind, kind.name(), &label, &address.unwrap_or_default(), key.unwrap_or_default().into()))
        });
        let locals = [
            ("ollama", "Ollama", "PERGOLA_OLLAMA_URL", "http://127.0.0.1:11434/v1"),
            ("llama.cpp", "llama.cpp", "PERGOLA_LLAMA_URL", "http://127.0.0.1:8080/v1"),
        ];
        let locals = locals.map(|(id, label, name, usual)| Self {
            is_guess: true,
            ..Self::openai_compatible(id, label, variable(name).as_deref().unwrap_or(usual), Secret::default())
        });
        configured.chain(locals).collect()
    }

    /// Address and key are always given, so that the environment's never stand in.
    fn api(kind: EngineKind, id: &str, label: &str, base_url: &str, key: Secret) -> Self {
        let profile = build!(Profile { engine: Some(kind), base_url: Some(base_url.into()), api_key: Some(key) });
        Self { id: id.to_owned(), label: label.to_owned(), profile: Some(profile), is_guess: false, stored: None }
    }

    /// `access` is its key and the way to its address, or why there is none.
    pub(super) fn stored(record: &ProviderRecord, access: Result<(Secret, Managed), String>) -> Self {
        let stored = Stored { has_key: record.sealed_key.is_some(), problem: access.as_ref().err().cloned() };
        let (key, managed) = access.ok().unzip();
        let profile = build!(Profile {
            engine: record.engine.parse().ok(),
            base_url: Some(record.base_url.as_str().into()),
            api_key: Some(key.unwrap_or_default()),
            managed,
        });
        let id = record.id.clone();
        Self { label: id.clone(), id, profile: Some(profile), is_guess: false, stored: Some(stored) }
    }

    pub(super) fn scripted() -> Self {
        Self {
            id: scripted::ENGINE.to_owned(),
            label: "Scripted (no model)".to_owned(),
            profile: None,
            is_guess: false,
            stored: None,
        }
    }

    /// What a request names it by.
    pub fn id(&self) -> &str {
        &self.id
    }

    fn kind(&self) -> Option<EngineKind> {
        self.profile.as_ref()?.engine
    }

    /// What the roster shows as the engine of this provider's agents.
    pub(crate) fn engine_name(&self) -> &'static str {
        self.kind().map_or(scripted::ENGINE, EngineKind::name)
    }

    pub(crate) fn runs_program(&self) -> bool {
        self.profile.as_ref().is_some_and(Profile::runs_program)
    }

    /// Whether its engine calls a model's API, as that of a fallback has to.
    pub(crate) fn is_api(&self) -> bool {
        self.kind().and_then(EngineKind::address_variable).is_some()
    }

    pub(super) fn is_guess(&self) -> bool {
        self.is_guess
    }

    fn problem(&self) -> Option<&String> {
        self.stored.as_ref()?.problem.as_ref()
    }

    fn profile_for(&self, model: Option<&str>) -> Result<Option<Profile>, Error> {
        if let Some(problem) = self.problem() {
            return Err(Error::Setup(format!("the provider {} cannot be used: {problem}", self.id)));
        }
        let Some(mut profile) = self.profile.clone() else { return Ok(None) };
        profile.model = model.map(str::to_owned).or(profile.model);
        Ok(Some(profile))
    }

    pub(crate) fn engine(&self, model: Option<&str>, home: &Home) -> Result<Box<dyn Engine>, Error> {
        self.profile_for(model)?
            .map_or_else(|| Ok(Box::new(Scripted::named(model)) as _), |profile| profile.build_engine(home))
    }

    pub(super) async fn agent(&self, id: &AccountId, hosting: &Hosting, home: &Home) -> Result<Agent, Error> {
        match self.profile_for(None)? {
            Some(profile) => profile.hosted(id, hosting).agent(home).await,
            None => Ok(Scripted::agent(hosting.model.as_deref(), home).await),
        }
    }

    /// Its default comes first, and those that cannot talk last.
    pub(crate) async fn models(&self, home: &Home) -> Result<Vec<String>, EngineError> {
        let engine = self.engine(None, home).map_err(|error| EngineError::Failed(error.to_string()))?;
        let mut models = engine.models().await?;
        // A server may take a name that it does not list, and the operator has chosen this one.
        let own = self.profile.as_ref().and_then(|profile| profile.model.clone());
        if let Some(own) = own.filter(|own| !models.is_empty() && !models.contains(own)) {
            models.push(own);
        }
        models.sort_by_key(|model| (self.default_model() != Some(model.as_str()), !is_chat_model(model)));
        Ok(models)
    }

    fn default_model(&self) -> Option<&str> {
        let usual = self.kind().and_then(EngineKind::default_model).filter(|_| !self.is_guess);
        self.profile.as_ref()?.model.as_deref().or(usual)
    }

    pub(crate) async fn describe(&self, home: &Home) -> Description {
        let answers = async {
            let models = tokio::time::timeout(PROBE_TIMEOUT, self.models(home)).await;
            models.is_ok_and(|models| models.is_ok_and(|models| !models.is_empty()))
        };
        build!(Description {
            id: self.id.clone(),
            label: self.label.clone(),
            address: self.profile.as_ref().and_then(Profile::address).unwrap_or_default(),
            engine: self.engine_name().to_owned(),
            ready: self.problem().is_none() && (!self.is_guess || answers.await),
            default_model: self.default_model().map(str::to_owned),
            runs_program: self.runs_program(),
            is_stored: self.stored.is_some(),
            has_key: self.stored.as_ref().is_some_and(|stored| stored.has_key),
            problem: self.problem().cloned(),
        })
    }
}
