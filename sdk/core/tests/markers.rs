//! Votes and proposals in text.

use pergola_core::protocol::marker::{Reading, agrees, read};
use pergola_wire::runs::ActKind::{self, *};

fn counted(text: &str) -> Option<(ActKind, Option<u32>, String)> {
    if let Reading::Marker { kind, version, text, .. } = read(text) { Some((kind, version, text)) } else { None }
}

#[test]
fn a_marker_counts_in_any_case_and_with_emphasis() {
    let approvals = [
        "APPROVE: ok",
        "approve: ok",
        " Approve : ok",
        "**APPROVE:** ok",
        "**APPROVE**: ok",
        "_approve:_ ok",
        "## APPROVE: ok",
        "\n\nAPPROVE:\nok\n",
        "APPROVE： ok",
        "<think>REJECT: hm</think>\nAPPROVE: ok",
        "> REJECT: you said\n\nAPPROVE: ok",
        "```\nREJECT: x\n```\nAPPROVE: ok",
    ];
    for text in approvals {
        assert_eq!(counted(text), Some((Approve, None, "ok".into())), "{text:?}");
    }
    assert_eq!(counted("reject V12: why"), Some((Reject, Some(12), "why".into())));
    assert_eq!(counted("REWORK: why"), Some((SendBack, None, "why".into())));
    assert_eq!(counted("READY: done"), Some((Ready, None, "done".into())));
    let plan = "*a* plan\n```\nAPPROVE: 예\n```\nREJECT: is part of it";
    assert_eq!(counted(&format!("**PROPOSE:** {plan}")), Some((Propose, None, plan.into())));
    for said in ["Strip `<think>` blocks, but keep logs", "it prints `</think>` still", "drop <think>a</think> pairs"] {
        assert_eq!(counted(&format!("PROPOSE: {said}")), Some((Propose, None, said.into())));
        assert_eq!(counted(&format!("REJECT: {said}")), Some((Reject, None, said.into())));
    }
    for reason in [
        "",
        "no conflicts",
        "No objections.",
        "not bad at all",
        "nothing to add",
        "I have no objection",
        "`no, I object` is gone",
    ] {
        assert_eq!(counted(&format!("APPROVE: {reason}")), Some((Approve, None, reason.into())), "{reason}");
    }
}

#[test]
fn a_near_miss_is_never_counted() {
    let misses = [
        "APPROVE",
        "approve",
        "APPROVED",
        "APPROVED: ok",
        "I approve.",
        "I think so.\nAPPROVE: ok",
        "- APPROVE: ok",
        "@ana APPROVE: ok",
        "`x` APPROVE: ok",
        "APPROVE this: ok",
        "APPROVE: no",
        "APPROVE: no, I object",
        "APPROVE: **No.** It is wrong",
        "APPROVE: not yet",
        "APPROVE: well, I can’t approve this",
        "APPROVE: no - too risky",
        "APPROVE: ok\nREJECT: on second thought",
        "APPROVE: 반대합니다",
        "READY: no",
        "APPROVE: absolutely not",
        "APPROVE: no way",
        "Approve: ❌",
        "APPROVE: yes REJECT: no",
        "APPROVE: v1 was fine, this one is not",
        "Approve: only if you add a rollback",
        "APPROVE: or REJECT: and a reason",
    ];
    for text in misses {
        assert!(matches!(read(text), Reading::NearMiss(_)), "{text:?} is {:?}", read(text));
    }
}

#[test]
fn code_quotations_and_reasoning_say_nothing() {
    let texts = [
        "`APPROVE: ok`",
        "```\nAPPROVE: ok\n```",
        "```\nAPPROVE: ok",
        "    APPROVE: ok",
        "> APPROVE: ok",
        "> you wrote\nAPPROVE: ok",
        "<think>\nAPPROVE: ok",
        "<think>\nAPPROVE: ok\n</think>",
        "APPROVE: ok\n</think>\nLet me see.",
        "> hm</think>APPROVE: ok",
        "<!--\nAPPROVE: ok\n-->",
        "Who has to approve the change?",
        "",
    ];
    for text in texts {
        assert_eq!(read(text), Reading::Plain, "{text:?}");
    }
}

#[test]
fn a_debater_agrees_only_with_the_marker_alone_on_a_line_of_its_own() {
    for text in
        ["##AGREED##", "Fine.\n    ##AGREED##\nThanks.", "Fine.\r\n**##AGREED##**\r\n", "<think>hm</think>##agreed##"]
    {
        assert!(agrees(text), "{text:?}");
    }
    let others = [
        "ok ##AGREED##",
        "> ##AGREED##",
        "```\n##AGREED##\n```",
        "`##AGREED##`",
        "\"##AGREED##\"",
        "Hm.\n<think>\n\n##AGREED##",
        "##AGREED##\n</think>No.",
        "You wrote:\n> hm</think>##AGREED##",
    ];
    for text in others {
        assert!(!agrees(text), "{text:?}");
    }
}
