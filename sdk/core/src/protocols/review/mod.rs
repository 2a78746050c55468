//! A review: a gate whose version is an agent's commit. Only the author's next commit replaces it, also after the gate
//! has opened, so the run goes on until a commit has been merged or published.

use crate::run::ballot::{self, Claim, Passed};
use crate::run::ending::{self, Ending};
use crate::run::phase;
use crate::run::{Context, Protocol, Setup, Stage, Subject, brief};
use pergola_wire::reviews::{Commit, Landed, LandingKind, LandingOrder, Review, short_id};
use pergola_wire::runs::{Act, NewRun, Phase, Run, RunEvent, RunMark};
use pergola_wire::{ErrorCode, Participant, ParticipantId, Problem, build};

const BRANCH_BYTES: usize = 255;
const URL_BYTES: usize = 500;

pub struct Reviewing;

impl Protocol for Reviewing {
    fn set_up(&self, new: &NewRun, _: &Participant, _: &[Participant]) -> Result<Setup, Problem> {
        let mut request = new.clone();
        request.until_idle = false;
        Ok(Setup { request, gates: &[(Phase::Closed, "review")], ..Setup::default() })
    }

    fn usual_calls(&self, _: &Run, agents: u32) -> u32 {
        30 * agents.max(1)
    }

    fn describe_phase(&self, run: &Run) -> String {
        match &run.review {
            Some(review) if run.phase == Phase::Open => {
                format!("The commit is approved, so a person can have {} merge it.", review.author_name)
            }
            _ => "The voters decide on one commit, by its diff. A new commit clears their votes.".to_owned(),
        }
    }

    fn details(&self, run: &Run) -> Vec<String> {
        let Some(review) = &run.review else { return Vec::new() };
        let mut lines = vec![format!("Its diff is attached to #{}.", review.seq)];
        if let Some(order) = review.order.as_ref().filter(|_| run.outcome.is_none()) {
            lines.push(format!("{} asked for the {} in #{}.", order.by_name, order.kind, order.seq));
        }
        lines
    }

    fn agreement(&self, run: &Run) -> String {
        let landed = run.review.as_ref().and_then(|review| review.landed.as_ref());
        let fate = match landed {
            Some(landed) if landed.kind == LandingKind::Merge => format!("merged into {}", landed.target),
            Some(_) => "published".to_owned(),
            None => "not merged".to_owned(),
        };
        format!("{}, which was {fate}", brief::approvals(run))
    }

    fn stage(&self, phase: Phase) -> Stage {
        match phase {
            Phase::Closed => Stage { subject: Subject::Commit, is_last: true, ..Stage::default() },
            _ => Stage::default(),
        }
    }

    fn is_paced_by_people(&self) -> bool {
        true
    }

    fn advance(&self, cx: &mut Context<'_>, passed: Passed) {
        phase::open(cx, passed, Phase::Open);
    }
}

/// Makes a commit the standing version, which clears the votes and closes the gate.
pub(crate) fn put_to_vote(cx: &mut Context<'_>, review: Review) {
    let text = describe(&review.commit);
    let seq = cx.next_seq();
    cx.state.run.phase = Phase::Closed;
    cx.state.clock.last_progress = cx.now();
    // Its own diff says what is new in it, and the text before it would not.
    cx.state.run.proposal = None;
    ballot::propose(cx.state, &review.author, seq, &text, 0);
    cx.state.run.review = Some(review);
    let mark = build!(RunMark {
        event: Some(RunEvent::Proposed),
        version: Some(cx.state.versions),
        delivered_to: cx.state.ids(|_| true),
        wakes: ballot::awaited(cx.state),
    });
    cx.write(brief::with_how_to_act(&text, cx.run()), mark);
    if !phase::has_too_many_versions(cx) && !ballot::can_still_agree(cx.state) {
        ending::end(cx, Ending::NoConsensus, "a voter has left, and a new commit cannot pass without them");
    }
}

/// Like a vote, a request to land has to show that it is about the standing version.
pub(crate) fn check_order(cx: &Context<'_>, by: &ParticipantId, act: &Act) -> Result<(), Problem> {
    if cx.run().is_closed() {
        return Err(Problem::new(ErrorCode::GateClosed, "This commit is not approved yet; wait for the votes"));
    }
    let claim = Claim { kind: act.kind, version: act.version, seen_seq: act.seen_seq, text: String::new() };
    ballot::check_vote(cx.state, by, &claim).map_err(|_| {
        Problem::new(ErrorCode::StaleVote, "That was not about the commit that is approved now; read the run again")
    })
}

pub(crate) fn note_order(cx: &mut Context<'_>, order: LandingOrder) {
    cx.state.clock.last_progress = cx.now();
    if let Some(review) = &mut cx.state.run.review {
        review.order = Some(order);
    }
}

pub(crate) fn end_as_landed(cx: &mut Context<'_>, landed: Landed) {
    if let Some(review) = &mut cx.state.run.review {
        review.landed = Some(landed);
    }
    ending::finish(cx);
}

/// Whether it can be shown and stored as it is. Any agent may have written it.
pub fn is_well_formed(commit: &Commit) -> bool {
    let is_branch = |name: &str| {
        (1..=BRANCH_BYTES).contains(&name.len())
            && !name.contains(|c: char| c.is_whitespace() || c == '`' || crate::names::is_control(c))
    };
    is_commit_id(&commit.id) && is_branch(&commit.branch) && is_branch(&commit.target)
}

pub fn is_commit_id(id: &str) -> bool {
    matches!(id.len(), 40 | 64) && id.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether it is a web address that holds no password.
pub fn is_link(url: &str) -> bool {
    let Some(rest) = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://")) else { return false };
    let host = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let is_plain = |c: char| c.is_ascii_graphic() && !"<>\"`\\".contains(c);
    url.len() <= URL_BYTES && !host.is_empty() && !host.contains('@') && url.chars().all(is_plain)
}

/// A commit in one line of Markdown.
pub fn describe(commit: &Commit) -> String {
    let Commit { id, branch, target, files, added, removed, .. } = commit;
    let plural = if *files == 1 { "" } else { "s" };
    let mut text =
        format!("Commit `{}` on `{branch}`, for `{target}`: {files} file{plural}, +{added} -{removed}.", short_id(id));
    if commit.left_out > 0 {
        text += &format!(" The diff leaves out {}.", commit.left_out);
    }
    if let Some(check) = &commit.check {
        text += if check.has_passed { " The check passed." } else { " The check failed." };
    }
    text
}

/// What became of a commit, in one line of Markdown.
pub fn describe_landing(landed: &Landed) -> String {
    let commit = short_id(&landed.commit);
    match (&landed.head, &landed.url) {
        (Some(head), _) => format!("Merged `{commit}` into `{}`, which is now at `{}`.", landed.target, short_id(head)),
        (None, Some(url)) => format!("Published `{commit}`: {url}"),
        (None, None) => format!("Published `{commit}`."),
    }
}
