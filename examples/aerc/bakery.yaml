# Needs python3, and OPENAI_API_KEY or a local server in OPENAI_BASE_URL. It asks you after each round:
#   agent-cli aerc run --config examples/aerc/bakery.yaml
project_name: A second oven
task: Evaluate a loan of 24,000 at 7 % over 36 or 60 months for a second oven, which should gain 650 a month. The bakery must stay solvent.
aerc:
  creed: Be brief. Cash matters more than profit.
  domain_keywords: [[finance, [loan, solvent, cash]], [baking, [oven, bakery]]]
  domain_agent_map: {finance: accountant, baking: baker}
  reasonable_ranges: {payment: [0, 5000], monthly_margin: [-5000, 5000]}
  human_gate_phases: [after_act]
  tools:
    loan:
      expected_outputs: [payment, monthly_margin]
      default_params: {amount: 24000, yearly_percent: 7, months: 36, monthly_gain: 650}
agents:
  - name: director
    engine: openai
    role: You own the bakery.
    tools:
      - name: loan
        description: A loan's monthly payment, and the monthly gain less that payment.
        command: [python3, loan.py]
        read_only: true
        parameters:
          type: object
          required: [amount, yearly_percent, months, monthly_gain]
          properties:
            amount: {type: number}
            yearly_percent: {type: number}
            months: {type: number}
            monthly_gain: {type: number}
  - {name: accountant, engine: openai, role: "An accountant, who plans for the worst month."}
  - {name: baker, engine: openai, role: "The head baker, who knows what sells out."}
