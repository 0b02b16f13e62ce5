"""The tour commands that train and compare."""

from pathlib import Path
from typing import Annotated

import typer

from data import InputError, read_settings
from pipelines.config import RunConfig
from pipelines.options import (
    Address,
    Common,
    Config,
    NetworkTraining,
    OnRay,
    Out,
    Page,
    Resume,
    command,
    listed,
)
from pipelines.report import check_page_path
from pipelines.run_folder import chosen_folder
from pipelines.tsp import stage
from pipelines.tsp.evaluation import chosen_solvers, test_graphs
from pipelines.tsp.settings import TspSettings
from pipelines.tsp.stage import Prepared

app = typer.Typer()


@command(app)
def train(
    training: NetworkTraining,
    common: Common,
    method: Annotated[
        str, typer.Option(help="network, cbpn, dbpn, or a learner of the config.")
    ] = "network",
    out: Out = None,
    resume: Resume = False,
    activation: Annotated[str | None, typer.Option(help="Of cbpn and dbpn: relu or mish.")] = None,
    loss: Annotated[str | None, typer.Option(help="Of cbpn and dbpn: plain or aacel.")] = None,
    config: Config = None,
    address: Address = None,
) -> None:
    """Train a network on generated graphs."""
    settings = (
        read_settings(config, TspSettings, "tsp")
        .training_of(method)
        .override(activation=activation, loss=loss, **vars(training))
    )
    record = RunConfig.of("tsp", TspSettings(learners={method: settings}), common.seed)

    from pipelines.network_training import train_alone
    from sim.tours.networks import TourTask

    out = chosen_folder(out, resume)
    summary, words = train_alone(method, TourTask(settings), record, out, resume, address)
    common.emit(summary, words)


@command(app)
def evaluate(
    ray: OnRay,
    common: Common,
    methods: Annotated[
        str | None, typer.Option(help="Such as network,local-search. By default, all of them.")
    ] = None,
    model: Annotated[
        list[Path] | None, typer.Option(help="A trained network, named after its file; repeatable.")
    ] = None,
    kinds: Annotated[
        str | None,
        typer.Option(help="Of uniform, biased, grid and random; the first two by default."),
    ] = None,
    roads: Annotated[Path | None, typer.Option(help="A road network, to test stops on it.")] = None,
    nodes: Annotated[int | None, typer.Option(help="Of an instance; 20 by default.")] = None,
    count: Annotated[
        int | None, typer.Option(help="Instances of each kind; 1,000 by default.")
    ] = None,
    out: Page = None,
    config: Config = None,
) -> None:
    """Compare methods on test graphs: the gap to the optimum, and time."""
    check_page_path(out)
    settings = read_settings(config, TspSettings, "tsp").override(
        methods=listed(methods), kinds=listed(kinds), roads=roads, nodes=nodes, test_instances=count
    )
    models = {path.stem: path for path in model or ()}
    if len(models) < len(model or ()):
        raise InputError(
            "two models have the same file name, so the table could not tell them apart"
        )
    chosen_solvers(settings, models, common.seed)
    prepared = Prepared(settings, test_graphs(settings, common.seed))
    with ray.connect() as pool:
        section = stage.evaluate(prepared, models, pool, common.seed)
    common.emit_section(section, out)
