use futures_util::future::{BoxFuture, FutureExt};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::fmt::{self, Display};
use std::sync::Arc;

type Handler = dyn Fn(&str) -> BoxFuture<'static, Result<String, String>> + Send + Sync;

/// A function that an agent's model may call.
///
/// ```
/// #[derive(serde::Deserialize)]
/// struct Text { text: String }
///
/// let schema = serde_json::json!({"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]});
/// let tool = pergola_sdk::Tool::new("count_words", "Counts the words of a text", schema, |input: Text| async move {
///     Ok::<_, String>(input.text.split_whitespace().count().to_string())
/// });
/// assert_eq!(tool.name, "count_words");
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Tool {
    pub name: String,
    pub description: String,
    /// The JSON Schema of the arguments.
    pub parameters: Value,
    handler: Arc<Handler>,
}

impl Tool {
    /// An error, and arguments that do not fit `Input`, go back to the model, which may try again.
    pub fn new<Input, Running, Failure>(
        name: impl Into<String>,
        description: impl Into<String>,
        parameters: Value,
        run: impl Fn(Input) -> Running + Send + Sync + 'static,
    ) -> Self
    where
        Input: DeserializeOwned,
        Running: Future<Output = Result<String, Failure>> + Send + 'static,
        Failure: Display,
    {
        let handler = move |arguments: &str| match serde_json::from_str(arguments) {
            Ok(input) => run(input).map(|outcome| outcome.map_err(|failure| failure.to_string())).boxed(),
            Err(error) => std::future::ready(Err(format!("the arguments are not valid: {error}"))).boxed(),
        };
        Self { name: name.into(), description: description.into(), parameters, handler: Arc::new(handler) }
    }

    pub(crate) async fn call(&self, arguments: &str) -> Result<String, String> {
        (self.handler)(if arguments.trim().is_empty() { "{}" } else { arguments }).await
    }
}

impl fmt::Debug for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Tool").field(&self.name).finish()
    }
}
