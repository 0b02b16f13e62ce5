"""The tour commands that train and compare."""

from pathlib import Path
from typing import Annotated

import typer

from data import InputError, read_settings
from pipelines.config import RunConfig
from pipelines.options import Address, Common, Config, OnRay, Out, Page, Resume, listed
from pipelines.report import check_page_path
from pipelines.run_folder import chosen_folder
from pipelines.study_commands import NetworkOptions, run_evaluation, train_network
from pipelines.tours.description import TourDescription
from pipelines.tours.settings import TourSettings
from sim.tours.methods import THEN_SEARCH

TESTED_AGAINST = ("nearest-neighbour", "local-search")  # by `train`
TESTED_INSTANCES = 100


def train(
    training: NetworkOptions,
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
    given = read_settings(config, TourSettings, "tsp")
    learner = given.learner_of(method).override(activation=activation, loss=loss, **training)
    table = TourSettings().training_only(method, learner)
    methods = *TESTED_AGAINST, method, method + THEN_SEARCH
    tested = table.override(
        methods=methods,
        kinds=learner.kinds,
        nodes=learner.nodes[0],
        test_instances=TESTED_INSTANCES,
    )
    problem, record = TourDescription(tested, common.seed), RunConfig.of("tsp", table, common.seed)
    train_network("tsp", problem, record, chosen_folder(out, resume), resume, address, common)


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
    check_page_path(out)
    settings = read_settings(config, TourSettings, "tsp").override(
        methods=listed(methods), kinds=listed(kinds), roads=roads, nodes=nodes, test_instances=count
    )
    models = {path.stem: path for path in model or ()}
    if len(models) < len(model or ()):
        raise InputError(
            "two models have the same file name, so the table could not tell them apart"
        )
    problem = TourDescription(settings.override(learners={}), common.seed, models)
    run_evaluation(problem, ray, common, out)
