"""`heuray tsp train` and `heuray tsp evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from data import InputError, read_settings
from pipelines.config import RunConfig
from pipelines.options import Address, Common, Config, OnRay, Out, Page, Resume
from pipelines.report import check_page_path
from pipelines.run_folder import chosen_folder
from pipelines.setting_options import Given, options_of
from pipelines.study_commands import NetworkOptions, run_evaluation, train_network
from pipelines.tours.description import TourDescription
from pipelines.tours.settings import TourSettings
from sim.tours.methods import THEN_SEARCH
from sim.tours.settings import PointerTraining

# `train` ends with a short test against these methods. `evaluate` makes the full comparison.
TESTED_AGAINST = ("nearest-neighbour", "local-search")
TESTED_INSTANCES = 100


def train(
    training: NetworkOptions,
    pointer: Annotated[Given, options_of(PointerTraining, only=["activation", "loss"])],
    common: Common,
    method: Annotated[
        str, typer.Option(help="network, cbpn, dbpn, or a learner of the config.")
    ] = "network",
    out: Out = None,
    resume: Resume = False,
    config: Config = None,
    address: Address = None,
) -> None:
    learner = read_settings(config, TourSettings, "tsp").learner_of(method)
    learner = learner.override(**training, **pointer)
    # The run's config records only the training, since the short test follows from that.
    recorded = TourSettings().training_only(method, learner)
    tested = recorded.override(
        methods=(*TESTED_AGAINST, method, method + THEN_SEARCH),
        kinds=learner.kinds,
        nodes=learner.nodes[0],
        test_instances=TESTED_INSTANCES,
    )
    train_network(
        "tsp",
        TourDescription(tested, common.seed),
        RunConfig.of("tsp", recorded, common.seed),
        chosen_folder(out, resume),
        resume,
        address,
        common,
    )


def evaluate(
    settings: Annotated[Given, options_of(TourSettings)],
    ray: OnRay,
    common: Common,
    model: Annotated[
        list[Path] | None, typer.Option(help="A trained network, named after its file; repeatable.")
    ] = None,
    out: Page = None,
    config: Config = None,
) -> None:
    check_page_path(out)
    table = read_settings(config, TourSettings, "tsp").override(**settings, learners={})
    files = model or []
    models = {path.stem: path for path in files}
    if len(models) < len(files):
        raise InputError(
            "two models have the same file name, so the table could not tell them apart"
        )
    run_evaluation(TourDescription(table, common.seed, models), ray, common, out)
