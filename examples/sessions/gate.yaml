# A consensus gate, with scripted agents and no model:
#   agent-cli session --demo --config examples/sessions/gate.yaml
task: Plan the release of version 2.
gate: {thread_name: plan}
agents:
  - name: planner
    engine: fake
    script:
      - tool_calls: [{name: create_thread, arguments: {name: work, participants: [planner, coder, critic]}}]
      - tool_calls: [{name: propose, arguments: {text: "Ship to everyone on Friday."}}]
      - tool_calls: [{name: propose, arguments: {text: "Ship to 5 % on Tuesday, behind a flag."}}]
      - tool_calls: [{name: vote, arguments: {decision: approve, version: 2, reason: "it can be undone"}}]
      - tool_calls: [{name: send_message, arguments: {thread: work, content: "The notes are drafted."}}]
  - name: coder
    engine: fake
    script:
      - tool_calls: [{name: send_message, arguments: {thread: work, content: "I have started already."}}]
      - tool_calls: [{name: vote, arguments: {decision: approve, version: 1, reason: "the build is green"}}]
      - tool_calls: [{name: vote, arguments: {decision: approve, version: 2, reason: "a flag is quick"}}]
      - Adding the flag.
      - tool_calls: [{name: send_message, arguments: {thread: work, content: "The flag is in."}}]
  - name: critic
    engine: fake
    script:
      - Looking for the weak point.
      - tool_calls: [{name: vote, arguments: {decision: reject, version: 1, reason: "there is no way back"}}]
      - tool_calls: [{name: vote, arguments: {decision: approve, version: 2, reason: "that has a way back"}}]
      - Trying the rollback.
      - tool_calls: [{name: send_message, arguments: {thread: work, content: "The rollback works."}}]
