"""Control of a search: the mix of moves and the temperature, set anew for each stretch."""

from rl.search.control.by_gain import ByGain
from rl.search.control.controller import Controller, Setting
from rl.search.control.learned import LearnedControl
from rl.search.control.ledger import Ledger

__all__ = ["ByGain", "Controller", "LearnedControl", "Ledger", "Setting"]
