# An analysis with scripted agents and no model, which is what `agent-cli aerc run --demo` runs.
# One tool computes and the other fails, so its figure is estimated.
project_name: A rain tank for the allotments
task: Design a rain tank for the allotments. It must last both a dry July and a frost, under a roof of 40 m by 6 m.
aerc:
  tools:
    gauge: {expected_outputs: [daily_litres]}
agents:
  - name: director
    engine: fake
    tools:
      - name: runoff
        description: Litres that 50 mm of rain gives on the roof.
        command: [awk, 'BEGIN { printf "{\"litres\": %d}", 40 * 6 * 50 * 0.8 }']
      - {name: gauge, description: Litres used each day., command: ["false"]}
    script:
      - "Size it from supply and demand. [NEED_TOOL: runoff, gauge]"
      - &measure {tool_calls: [{name: runoff}, {name: gauge}]}
      - &low '{"gauge_daily_litres": {"value": 300, "min": 250, "max": 350, "reasoning": "30 plots at 10 litres"}}'
      - *low
      - '[{"description": "Above ground, or buried against frost", "owners": ["grower", "builder"], "severity": 6}]'
      - A tank of 10,000 litres holds June's rain.
      - *measure
      - *low
      - *low
      - "[]"
      - Build a tank of 10,000 litres above ground, and drain it in November. June's 9,600 litres last 30 days at an estimated 320 a day.
  - name: grower
    engine: fake
    script:
      - Nothing is watered in winter, so it can stand above ground.
      - The builder's buried tank needs a pump.
      - &middle '{"gauge_daily_litres": {"value": 320, "min": 280, "max": 400, "reasoning": "the cans of last summer"}}'
      - *middle
      - Above ground, and drained before the frost.
      - I agree with the others.
      - *middle
      - *middle
  - name: builder
    engine: fake
    script:
      - Ice would split it, so bury it.
      - The grower has not allowed for frost.
      - &high '{"gauge_daily_litres": {"value": 360, "min": 300, "max": 450, "reasoning": "with leaks"}}'
      - *high
      - An empty tank cannot freeze, so I accept one above ground.
      - Nothing is left open.
      - *high
      - *high
