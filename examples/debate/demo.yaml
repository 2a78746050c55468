# A debate, with scripted agents and no model:
#   agent-cli debate --demo --config examples/debate/demo.yaml --reviewer vigil --task "How do we release?" --output out
agents:
  - name: sage
    engine: fake
    script: ["Release to everyone on Friday.", "That can be undone, so I accept it.\n##AGREED##"]
  - name: pixel
    engine: fake
    script: ["Nobody is in on Saturday. Release to 5 % on Tuesday, behind a flag.", "##AGREED##"]
  - name: vigil
    engine: fake
    script: ["SCORE: 4. It does not say who watches the 5 %."]
