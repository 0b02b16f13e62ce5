"""`pgn-paper`: the pointer generation network as the thesis has it."""
