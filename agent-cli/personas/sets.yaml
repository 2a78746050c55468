# What --task-type picks, in speaking order.
sets:
  design: [sage, forge, pixel]
  architecture: [sage, forge, pixel]
  research: [vista, cipher, lens]
  analysis: [vista, cipher, lens]
  debugging: [pixel, forge, sage]
  debug: [pixel, forge, sage]
  rca: [pixel, forge, sage]
  content: [anchor, cipher, vigil]
  delivery: [anchor, cipher, vigil]

# Where an agent's SOUL.md is, if not in a folder of its own name. These are OpenClaw's workspaces.
folders:
  sage: solution-architect
  forge: implementation-engineer
  pixel: debugger
  vista: business-analyst
  cipher: knowledge-curator
  vigil: quality-assurance
  anchor: content-specialist
  lens: multimodal-specialist
