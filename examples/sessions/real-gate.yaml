# A consensus gate on a real model. Set OPENAI_API_KEY, or OPENAI_BASE_URL for a local server, and run:
#   agent-cli session --config examples/sessions/real-gate.yaml
task: Agree on a name for a command that cleans up old log files. Propose one name, with one sentence of reasons.
gate: {thread_name: plan}
max_steps: 30
deadline_seconds: 600
agents:
  - {name: planner, engine: openai, max_tokens: 2000, system_prompt: You propose short and plain names.}
  - {name: critic, engine: openai, max_tokens: 2000, system_prompt: You reject a name only if it could mislead.}
