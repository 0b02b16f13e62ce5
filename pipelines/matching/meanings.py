"""The words in which a report explains each matching method."""

MEANINGS = {
    "greedy": "takes the cheapest open pair, again and again",
    "k-regret": "first places whoever would lose most by falling back on the next options",
    "vogel": "first places whoever has the widest gap between the two cheapest options",
    "local-search": "improves k-regret's plan by moves and swaps, until none helps",
    "tabu": "goes on from local-search, also through worse plans",
    "hungarian": "exact: the Kuhn-Munkres method",
    "jvc": "exact: Jonker, Volgenant and Castañón's shortest augmenting paths",
    "cbc": "exact: an integer programme, solved by CBC",
    "highs": "exact: an integer programme, solved by HiGHS",
    "cplex": "exact: an integer programme, solved by CPLEX",
    "or-tools": "exact: a minimum-cost flow, solved by OR-Tools",
    "pgn": "the PGN, a trained graph network that takes its surest pairs first",
    "pgn-sampling": "the best of the PGN's plan and several that are drawn from its scores",
    "pgn-beam": "the best of the PGN's plan and a beam search on its scores",
    "pgn-paper": "the PGN as first published, taking one pair at a time",
    "pgn-paper-top-k": "the PGN as first published, taking many pairs at once",
}
