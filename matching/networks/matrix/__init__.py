"""`pgn`: a network over the cells of the cost matrix, for instances of any size."""
