"""Rules that read the outlook. examples/evolve_heuristics.py made all but the first."""

OUTLOOK_RULES = {
    "least-regret": "regret_s",
    "evolved-1": "2 * regret_s + empty_s + 0.15 * lead_s - 41 * (lead_s > 0)",
    "evolved-2": (
        "0.9 * (empty_s + 0.75 * truck_wait_s) + 0.41 * yard_wait_s + 0.09 * starves_s"
        " - 55 * loading + 0.15 * lead_s + 80 * pressure + 0.18 * price_s - 0.11 * work_s"
    ),
    "evolved-3": "regret_s + 0.09 * loaded_s",
}
