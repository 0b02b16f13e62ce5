"""`heuray terminal`. Each command imports what it needs, so that `--help` stays quick."""

import typer

from pipelines.terminal import planner_commands, study_commands

app = typer.Typer(help="Dispatch trucks in a container terminal.")
app.add_typer(planner_commands.app)
app.add_typer(study_commands.app)
