//! A step that a debate or AERC has assigned: one fresh prompt, one call, one answer.

use super::{patiently, prompt, step::Fit, turn::Turn};
use crate::engine::{EngineError, Entry, Prompt, Reply, ToolCall};
use crate::{Error, Tool, text, tool};
use futures_util::{StreamExt, stream};
use pergola_core::protocol::{aerc, debate};
use pergola_wire::runs::{Act, ActKind, AercOptions, RunLog, StepKind, ToolReport};
use pergola_wire::{RunId, Seq, build, limits};
use serde_json::{Value, json};

const TOOLS_AT_ONCE: usize = 5;
const TOOL_CALLS: usize = 20;
const NOTE_BYTES: usize = 1024;

impl Turn {
    pub(super) async fn take_assigned_step(&self, run: &RunId) -> Result<(), EngineError> {
        let (api, room, me) = (&self.shared.api, self.room.id().as_str(), self.room.state().participant_id.clone());
        let failed = |error: Error| EngineError::Failed(error.to_string());
        let log = self.clock.paused(patiently(|| api.run_log(room, run, Seq(0)))).await.map_err(failed)?;
        // It has been answered before a crash, or its time is over.
        let Some(assignment) = log.run.assignment(&me).filter(|open| open.seq == self.question.seq) else {
            return Ok(());
        };
        let text = match assignment.step {
            StepKind::Execute => json!(self.run_tools(&log).await?).to_string(),
            step => {
                let reply = self.ask_afresh(&log, step, &[]).await?.text;
                text::cut(prompt::answer(&reply, log.run.name_of(&me)).unwrap_or_default(), limits::CONTENT_BYTES - 128)
            }
        };
        let act = build!(Act {
            kind: ActKind::Answer,
            text,
            seen_seq: Some(assignment.seq),
            client_id: Some(format!("reply:{}", self.question.id))
        });
        match self.clock.paused(patiently(|| api.act(room, run, &act))).await {
            Ok(_) | Err(Error::Refused(_)) => Ok(()),
            Err(error) => Err(failed(error)),
        }
    }

    async fn ask_afresh(
        &self,
        RunLog { run, messages, .. }: &RunLog,
        step: StepKind,
        tools: &[Tool],
    ) -> Result<Reply, EngineError> {
        let (agent, state) = (&self.shared.agent, self.room.state());
        let (name, creed) =
            (run.name_of(&state.participant_id), run.aerc.as_ref().map_or("", |aerc| &aerc.options.creed));
        let situation = if run.aerc.is_some() {
            "one of a team of analysts"
        } else {
            "in a debate. Contest what is weak, and agree only when you are convinced"
        };
        let offered = run
            .aerc
            .iter()
            .flat_map(|aerc| aerc.options.tools.keys())
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join(", ");
        let offered = if offered.is_empty() || step != StepKind::Analyze {
            String::new()
        } else {
            format!("The team's tools: {offered}.")
        };
        let parts = [&format!("You are {name}, {situation}."), creed.trim(), agent.system_prompt.trim(), &offered];
        let system = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n");
        let make = |fit: &Fit| {
            let question = if run.aerc.is_some() { aerc::question } else { debate::question };
            let budget = fit.bytes.min(agent.history_budget);
            let question = question(run, messages, step, budget);
            let optional_bytes = budget.min(question.len());
            // With no membership named, a program keeps no session.
            (
                build!(Prompt {
                    room_id: run.room_id.clone(),
                    system: system.clone(),
                    entries: vec![Entry::User(question)],
                    tools: tools.to_vec()
                }),
                optional_bytes,
            )
        };
        self.ask(&mut Fit { bytes: usize::MAX, images: false }, make).await
    }

    /// With no tools of its own, it makes no call.
    async fn run_tools(&self, log: &RunLog) -> Result<Vec<ToolReport>, EngineError> {
        let (agent, aerc) = (&self.shared.agent, log.run.aerc.clone().unwrap_or_default());
        let tools: Vec<_> = agent.tools.iter().filter(|tool| !tool::is_about_room(tool)).cloned().collect();
        let can_choose = !tools.is_empty() && !agent.engine.is_text_only();
        let mut calls =
            if can_choose { self.ask_afresh(log, StepKind::Execute, &tools).await?.tool_calls } else { Vec::new() };
        if calls.is_empty() {
            let analyses = aerc::answers_to(&log.messages, StepKind::Analyze, aerc.rounds.len());
            calls = asked_for(
                &analyses.iter().map(|analysis| analysis.content.to_lowercase()).collect::<String>(),
                &tools,
                &aerc.options,
            );
        }
        let running: Vec<_> =
            calls.iter().take(TOOL_CALLS).map(|call| self.measure(call, &tools, &aerc.options)).collect();
        Ok(stream::iter(running).buffered(TOOLS_AT_ONCE).collect().await)
    }

    /// A failure, or a value that is out of range, is tried once more, unless the tool may have changed something.
    async fn measure(&self, call: &ToolCall, tools: &[Tool], options: &AercOptions) -> ToolReport {
        let first = report(call, &self.call(call, tools, false).await.content);
        let is_sound = first.success
            && first
                .performance
                .iter()
                .all(|(key, value)| options.is_reasonable(&format!("{}_{key}", call.name), *value));
        let is_harmless = tools.iter().any(|tool| tool.name == call.name && tool.is_read_only && !tool.is_risky);
        if is_sound || !is_harmless { first } else { report(call, &self.call(call, tools, false).await.content) }
    }
}

/// The tools that the analyses name, with their default arguments.
fn asked_for(analyses: &str, tools: &[Tool], options: &AercOptions) -> Vec<ToolCall> {
    let call = |tool: &Tool| {
        let own = options.tools.get(&tool.name).cloned().unwrap_or_default();
        let is_named = own
            .aliases
            .iter()
            .chain([&tool.name])
            .any(|name| !name.is_empty() && analyses.contains(&name.to_lowercase()));
        is_named.then(|| ToolCall::new(&tool.name, &tool.name, json!(own.default_params).to_string()))
    };
    tools.iter().filter_map(call).collect()
}

/// A tool prints `{"success", "performance": {key: number}}`, or just the numbers, or words.
fn report(call: &ToolCall, output: &str) -> ToolReport {
    let printed: Value = serde_json::from_str(output).unwrap_or_default();
    let numbers = printed.get("performance").unwrap_or(&printed).as_object().into_iter().flatten();
    let note = ["error", "note"].iter().find_map(|key| printed[key].as_str()).unwrap_or(if printed.is_object() {
        ""
    } else {
        output
    });
    build!(ToolReport {
        tool: pergola_core::names::tool(&call.name),
        arguments: text::cut(&call.arguments, NOTE_BYTES),
        success: !output.starts_with("Error: ")
            && printed.get("success").map_or(printed["error"].is_null(), |success| success == true),
        performance: numbers.filter_map(|(key, value)| Some((text::cut(key, 64), value.as_f64()?))).take(50).collect(),
        note: text::mask(&text::cut(note.trim(), NOTE_BYTES)),
    })
}
