# Needs python3, and OPENAI_API_KEY or a local server in OPENAI_BASE_URL:
#   agent-cli aerc run --config examples/aerc/footbridge.yaml
project_name: A timber footbridge
task: Design the beams of a 6 m timber footbridge. Each carries 4 kN a metre, and must keep both its stress under 14 MPa and its sag under 20 mm.
aerc:
  creed: Be brief. Trust a calculation over a feeling.
  domain_keywords: [[structure, [beam, stress, sag]], [material, [timber, steel]]]
  domain_agent_map: {structure: engineer, material: carpenter}
  reasonable_ranges: {stress_mpa: [0, 100], sag_mm: [0, 500]}
  tools:
    beam:
      expected_outputs: [stress_mpa, sag_mm]
      default_params: {span_m: 6, load_kn_per_m: 4, width_mm: 150, depth_mm: 300}
agents:
  - name: director
    engine: openai
    role: You decide between the others, and keep the cost down.
    tools:
      - name: beam
        description: Bending stress and sag of a timber beam under an even load.
        command: [python3, beam.py]
        read_only: true
        parameters:
          type: object
          required: [span_m, load_kn_per_m, width_mm, depth_mm]
          properties:
            span_m: {type: number}
            load_kn_per_m: {type: number}
            width_mm: {type: number}
            depth_mm: {type: number}
  - {name: engineer, engine: openai, role: "A structural engineer, who wants margin."}
  - {name: carpenter, engine: openai, role: "A carpenter, who knows which sizes can be bought and lifted."}
