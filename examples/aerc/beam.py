"""Stress and sag of a simply supported rectangular beam under an even load. Reads JSON, prints JSON."""

import json
import sys

given: dict[str, float] = json.load(sys.stdin)
span: float = given["span_m"] * 1000
load: float = given["load_kn_per_m"]  # which is N/mm
width: float = given["width_mm"]
depth: float = given["depth_mm"]
MODULUS_MPA: float = 11_000

stress: float = (load * span**2 / 8) / (width * depth**2 / 6)
sag: float = 5 * load * span**4 / (384 * MODULUS_MPA * width * depth**3 / 12)
print(json.dumps({"stress_mpa": round(stress, 2), "sag_mm": round(sag, 2)}))
