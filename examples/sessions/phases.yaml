# Five phases, with scripted agents and no model. The review sends the work back once:
#   agent-cli session --demo --config examples/sessions/phases.yaml
task: Find out why the invoices were a day late.
protocol: {assembler_id: scheduler}
agents:
  - name: scheduler
    engine: fake
    script:
      - tool_calls: [{name: ready}]
      - tool_calls: [{name: propose, arguments: {text: "scheduler reads the job log, mailer the mail queue."}}]
      - tool_calls: [{name: vote, arguments: {decision: approve, version: 1, reason: "my own plan"}}]
      - tool_calls: [{name: send_message, arguments: {thread: worklog, content: "FYI: the job started at 23:30."}}]
      - tool_calls: [{name: vote, arguments: {decision: approve, version: 2, reason: "done"}}]
      - tool_calls: [{name: send_message, arguments: {thread: review, content: "RESULT: the job started late."}}]
      - tool_calls: [{name: send_message, arguments: {thread: worklog, content: "It runs in UTC, an hour behind."}}]
      - tool_calls: [{name: vote, arguments: {decision: approve, version: 4, reason: "now it is explained"}}]
      - tool_calls: [{name: vote, arguments: {decision: approve, version: 5, reason: "the two findings fit"}}]
      - tool_calls: [{name: propose, arguments: {text: "The job runs in UTC, so it missed the last mail of the day."}}]
      - tool_calls: [{name: vote, arguments: {decision: approve, version: 6, reason: "submit"}}]
  - name: mailer
    engine: fake
    script:
      - tool_calls: [{name: ready}]
      - tool_calls: [{name: vote, arguments: {decision: approve, version: 1, reason: "the queue is mine"}}]
      - Reading the queue.
      - tool_calls: [{name: send_message, arguments: {thread: worklog, content: "FYI: the last mail goes at 23:00."}}]
      - tool_calls: [{name: vote, arguments: {decision: approve, version: 2, reason: "done"}}]
      - tool_calls: [{name: vote, arguments: {decision: send_back, version: 3, reason: "why did it start late?"}}]
      - tool_calls: [{name: vote, arguments: {decision: approve, version: 4, reason: "nothing to add"}}]
      - Checking the time zone.
      - tool_calls: [{name: vote, arguments: {decision: approve, version: 5, reason: "confirmed"}}]
      - tool_calls: [{name: vote, arguments: {decision: approve, version: 6, reason: "correct"}}]
