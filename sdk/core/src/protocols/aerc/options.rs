//! A request for an analysis.

use super::{assess, rounds};
use crate::room::wake;
use crate::run::{Setup, invalid, start::is_called};
use pergola_wire::runs::{Aerc, AercOptions, NewRun, Run, RunMember, Tier, Verdict};
use pergola_wire::{Participant, Problem, build};

const OPTIONS_BYTES: usize = 64 * 1024;
const STEP_SECONDS: u32 = 300;

/// Narrows a request to the agents that its task's tier takes.
pub fn set_up(new: &NewRun, starter: &Participant, roster: &[Participant]) -> Result<Setup, Problem> {
    let mut options = new.aerc.clone();
    check(&options)?;
    let mut request = new.clone();
    if request.voters.is_empty() {
        request.voters = wake::agents_for(starter.account_id(), roster).map(|agent| agent.id.to_string()).collect();
    }
    for voter in request.voters.iter_mut().chain(&mut request.lead) {
        if let Some(member) = roster.iter().find(|member| is_called(voter, &member.display_name, member.id.as_str())) {
            voter.clone_from(&member.display_name);
        }
    }
    let assessment = assess(request.task.trim(), &options, &request.voters);
    // The coordinator has the tools, so it takes part in every tier.
    let lead = request.lead.clone().or_else(|| request.voters.first().cloned());
    let is_lead = |name: &String| lead.iter().any(|lead| is_called(lead, name, ""));
    request.voters.retain(|name| assessment.agents.is_empty() || assessment.agents.contains(name) || is_lead(name));
    if !options.human_gate_phases.is_empty() {
        request.last_word.get_or_insert_with(|| starter.id.to_string());
    } else if request.last_word.is_some() {
        options.human_gate_phases.push("after_act".to_owned());
    }
    Ok(Setup {
        request,
        step_seconds: options.step_seconds,
        usual_step_seconds: STEP_SECONDS,
        run: build!(Run { aerc: Some(build!(Aerc { options, assessment })) }),
        ..Setup::default()
    })
}

fn check(options: &AercOptions) -> Result<(), Problem> {
    let complaint = if options.max_rounds == Some(0) {
        "max_rounds is 0; allow at least one"
    } else if options.min_tier == Some(Tier::Unknown) {
        "There is no such tier; use lite, standard or rigorous"
    } else if options.reasonable_ranges.values().any(|(low, high)| low > high) {
        "A reasonable range is [low, high]; swap its ends"
    } else if serde_json::json!(options).to_string().len() > OPTIONS_BYTES {
        "The options are over 64 KiB; shorten them"
    } else if !options.human_gate_phases.iter().all(|given| rounds::is_checkpoint(given)) {
        "There is no such human gate; use after_plan, after_do, after_check or after_act"
    } else {
        return Ok(());
    };
    Err(invalid(complaint))
}

/// The same task for the same team, if it had only one round.
pub fn with_more_rounds(ended: &Run) -> Option<NewRun> {
    let aerc = ended.aerc.as_ref()?;
    if aerc.rounds.last()?.verdict != Some(Verdict::SingleRound) {
        return None;
    }
    let mut options = aerc.options.clone();
    options.max_rounds = None;
    options.min_tier = options.min_tier.filter(|tier| *tier == Tier::Rigorous).or(Some(Tier::Standard));
    let ids = |is_meant: fn(&RunMember) -> bool| -> Vec<String> {
        let meant = ended.members.iter().filter(|member| !member.has_left && is_meant(member));
        meant.map(|member| member.id.to_string()).collect()
    };
    Some(build!(NewRun {
        kind: ended.kind,
        task: ended.task.clone(),
        about: ended.about,
        voters: ids(|member| member.is_voter),
        lead: Some(ended.lead.to_string()),
        last_word: ids(|member| member.has_last_word).pop(),
        budget: ended.budget,
        aerc: options,
    }))
}
