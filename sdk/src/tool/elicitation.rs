//! An MCP server's questions. One connection serves all of an agent's rooms, and each question has to reach its own.

use crate::engine::Draft;
use parking_lot::{Mutex, MutexGuard};
use rmcp::model::{ClientConfig, ElicitRequestParams, ElicitResult, ElicitationCapability, FormElicitationCapability};
use rmcp::service::RequestContext;
use rmcp::{ClientHandler, ErrorData, RoleClient};
use serde_json::json;
use std::sync::{Arc, Weak};

tokio::task_local! {
    /// From revision 2026-07-28 on, a question comes as the result of a call, and so is handled in that call's task.
    static CALLER: Draft;
}

#[derive(Clone)]
pub struct Questions {
    server: String,
    /// The turns of the calls that are under way.
    callers: Arc<Mutex<Vec<Weak<Draft>>>>,
}

impl Questions {
    pub fn new(server: &str) -> Self {
        Self { server: server.to_owned(), callers: Arc::default() }
    }

    /// Has the questions that come during `call` put to the people of this turn.
    pub async fn during<T>(&self, draft: Draft, call: impl Future<Output = T>) -> T {
        let under_way = Arc::new(draft.clone());
        self.callers().push(Arc::downgrade(&under_way));
        CALLER.scope(draft, call).await
    }

    /// Earlier revisions do not say which call a question belongs to, and a guess could show it to the wrong room.
    fn sole_caller(&self) -> Option<Draft> {
        let callers: Vec<_> = self.callers().iter().filter_map(Weak::upgrade).collect();
        let first = callers.first()?;
        callers.iter().all(|other| other.is_of_same_turn(first)).then(|| Draft::clone(first))
    }

    fn callers(&self) -> MutexGuard<'_, Vec<Weak<Draft>>> {
        let mut callers = self.callers.lock();
        callers.retain(|caller| caller.strong_count() > 0);
        callers
    }
}

impl ClientHandler for Questions {
    fn get_info(&self) -> ClientConfig {
        let mut info = ClientConfig::default();
        info.capabilities.elicitation = Some(ElicitationCapability::new().with_form(FormElicitationCapability::new()));
        info
    }

    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let unclear = || ErrorData::invalid_request("it is not clear which call this is for; call again later", None);
        let draft = CALLER.try_with(Draft::clone).ok().or_else(|| self.sole_caller()).ok_or_else(unclear)?;
        let request = json!(request);
        let text = request["message"].as_str().unwrap_or_default();
        let answer = draft.elicit(&self.server, text, &request["requestedSchema"]).await;
        serde_json::from_value(answer).map_err(|error| ErrorData::internal_error(error.to_string(), None))
    }
}
