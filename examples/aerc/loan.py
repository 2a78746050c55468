"""A fixed-rate loan's monthly payment, and what is left of a month's takings. Reads JSON, prints JSON."""

import json
import sys

given: dict[str, float] = json.load(sys.stdin)
rate: float = given["yearly_percent"] / 1200
months: float = given["months"]

payment: float = given["amount"] * (rate / (1 - (1 + rate) ** -months) if rate else 1 / months)
print(json.dumps({"payment": round(payment, 2), "monthly_margin": round(given["monthly_gain"] - payment, 2)}))
