//! The tools of an MCP server.

use super::Tool;
use crate::child::{Child, Launch, OUTPUT_BYTES};
use crate::{Error, http, text};
use reqwest::Url;
use rmcp::model::{CallToolRequestParams, JsonObject};
use rmcp::service::{Peer, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, async_rw::AsyncRwTransport};
use rmcp::{RoleClient, ServiceExt};
use serde::Deserialize;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::Mutex;

/// A server that `npx` or `uvx` starts may have to be downloaded first.
const START_TIMEOUT: Duration = Duration::from_secs(120);

/// An MCP server: a program that speaks it on standard input and output, or an address with Streamable HTTP.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct McpServer {
    /// The program and its arguments.
    pub command: Vec<String>,
    /// The variables with credentials that the program may have.
    pub env: Vec<String>,
    pub url: Option<String>,
    /// The variable that holds the bearer token for `url`.
    pub token_env: Option<String>,
    /// Makes all its tools wait for a person's approval.
    pub risky: bool,
}

/// With the program that serves it, if there is one.
type Connection = (RunningService<RoleClient, ()>, Option<Child>);

struct Connector {
    server: McpServer,
    launch: Launch,
    connection: Mutex<Option<Connection>>,
}

impl McpServer {
    /// Connects and lists the tools, each named `NAME_tool`. A program runs in `folder` for as long as they exist.
    pub async fn tools(&self, name: &str, folder: impl AsRef<Path>) -> Result<Vec<Tool>, Error> {
        self.wrapped(name, folder.as_ref(), &[]).await
    }

    pub(crate) async fn wrapped(&self, name: &str, folder: &Path, wrapper: &[String]) -> Result<Vec<Tool>, Error> {
        let (command, credentials) = (self.command.clone(), self.env.clone());
        let launch =
            Launch { command, credentials, wrapper: wrapper.to_vec(), folder: folder.into(), ..Launch::default() };
        let connector = Arc::new(Connector { server: self.clone(), launch, connection: Mutex::default() });
        let listing = async { connector.peer().await?.list_all_tools().await.map_err(|error| said(&error)) };
        let listed = tokio::time::timeout(START_TIMEOUT, listing).await;
        let listed = listed.unwrap_or_else(|_| Err("it did not answer in time; check that it speaks MCP".to_owned()));
        let listed = listed.map_err(|cause| Error::Setup(format!("the MCP server {name}: {cause}")))?;
        let tools = listed.into_iter().map(|listed| {
            let (connector, own_name, schema) =
                (connector.clone(), listed.name.to_string(), listed.schema_as_json_value());
            let is_read_only = listed.annotations.as_ref().is_some_and(|hints| hints.read_only_hint == Some(true));
            let run = move |arguments, _| connector.clone().call(own_name.clone(), arguments);
            let tool =
                Tool::new(format!("{name}_{}", listed.name), listed.description.unwrap_or_default(), schema, run);
            Tool { is_risky: self.risky, is_read_only, ..tool }
        });
        Ok(tools.collect())
    }
}

impl Connector {
    async fn call(self: Arc<Self>, name: String, arguments: JsonObject) -> Result<String, String> {
        let request = CallToolRequestParams::new(name).with_arguments(arguments);
        let result = self.peer().await?.call_tool(request).await.map_err(|error| said(&error))?;
        let parts = result.content.iter().map(|part| part.as_text().map_or("[not text]", |part| &part.text));
        let text = match result.structured_content {
            Some(structured) if result.content.is_empty() => structured.to_string(),
            _ => parts.collect::<Vec<_>>().join("\n"),
        };
        if result.is_error == Some(true) { Err(text) } else { Ok(text) }
    }

    /// A server that has ended is started again.
    async fn peer(&self) -> Result<Peer<RoleClient>, String> {
        let mut connection = self.connection.lock().await;
        let open = match connection.take().filter(|(service, _)| !service.is_transport_closed()) {
            Some(open) => open,
            None => self.connect().await?,
        };
        Ok(connection.insert(open).0.peer().clone())
    }

    async fn connect(&self) -> Result<Connection, String> {
        match (&self.server.url, self.server.command.is_empty()) {
            (Some(url), true) => Ok((self.dial(url).await?, None)),
            (None, false) => {
                let (child, stdin, stdout) = self.launch.spawn()?;
                match ().serve(AsyncRwTransport::new_client(stdout, stdin).with_max_line_length(OUTPUT_BYTES)).await {
                    Ok(service) => Ok((service, Some(child))),
                    Err(_) => Err(child.exit().await.explain()),
                }
            }
            _ => Err("give it either a command or a url".to_owned()),
        }
    }

    async fn dial(&self, url: &str) -> Result<RunningService<RoleClient, ()>, String> {
        let url = Url::parse(url).map_err(|_| "its url is not valid; write it like https://example.com/mcp")?;
        let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
        if let Some(variable) = &self.server.token_env {
            let unset = || format!("{variable} is not set; export it or add it to .env");
            config = config.auth_header(text::setting(None, variable).ok_or_else(unset)?);
        }
        let transport = StreamableHttpClientTransport::with_client(http::client(&url, true)?, config);
        // The library's own words quote the address, whose query may be a secret.
        let failed = |_| format!("{} did not answer as an MCP server; check the url and token_env", http::shown(&url));
        ().serve(transport).await.map_err(failed)
    }
}

fn said(error: &rmcp::ServiceError) -> String {
    match error {
        rmcp::ServiceError::McpError(refusal) => text::mask(&refusal.message),
        _ => "the connection to the MCP server was lost; try again".to_owned(),
    }
}
