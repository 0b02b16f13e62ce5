"""Write the tables of a made-up exams office: 6,000 students, 400 modules and 25 rooms.

python examples/made_up_office.py [FOLDER]
"""

import sys
from pathlib import Path

from sim.exams.office_generator import write_office

write_office(Path(sys.argv[1] if len(sys.argv) > 1 else "office"))
