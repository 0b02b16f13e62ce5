import tomllib

import pytest
import tomli_w

from data import InputError
from pipelines import RunConfig
from pipelines.report import Section
from pipelines.run import stored_config
from pipelines.run_folder import RunFolder
from pipelines.run_record import is_restated, write_config


def config(**changes):
    exams = {"methods": ["default", "sr-gd"], "trials": 3}
    return RunConfig.checked({"stages": ["exams"], "exams": exams | changes})


def opened(out, settings, resume=True):
    with RunFolder.open(out, settings, resume) as folder:
        return folder.snapshot("job").load()


@pytest.fixture(params=["{}/run", "file://{}/run"], ids=["path", "uri"])
def out(request, tmp_path):
    return request.param.format(tmp_path)


def test_a_run_is_found_again_where_it_was_sent(out, tmp_path):
    with RunFolder.open(out, config()) as folder:
        folder.snapshot("job").save([1])
        assert (tmp_path / "run/snapshots/job.npz").exists()
        summary = folder.finish({"a": Section("A", "", summary={"file": str(folder.path / "x")})})
    assert summary == {"report": f"{out}/report.html", "a": {"file": f"{out}/x"}}
    assert opened(out, stored_config(out).override(ray={"workers": 9})) == [1]
    with pytest.raises(InputError, match="already exists; go on with `resume`"):
        opened(out, config(), resume=False)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"trials": 4}, "exams.trials was 3, and is now 4"),
        ({"steps": 5}, "exams.steps was unset, and is now 5"),
        ({"methods": ["sr-gd", "default"]}, "exams.methods is in another order"),
    ],
)
def test_a_changed_config_is_refused(out, changes, message):
    opened(out, config())
    with pytest.raises(InputError, match=message):
        opened(out, config(**changes))


def test_a_changed_input_is_refused(out, tmp_path):
    (tmp_path / "a.stu").write_text("1 2")
    opened(out, settings := config(instances=[str(tmp_path / "a.stu")]))
    (tmp_path / "a.stu").write_text("1 3")
    with pytest.raises(InputError, match=r"a\.stu has changed"):
        opened(out, settings)


def test_someone_elses_folder_is_not_resumed_into(out, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/config.toml").write_text("mine")
    with pytest.raises(InputError, match="holds no run"):
        opened(out, config())


def test_two_runs_cannot_share_a_folder(tmp_path):
    with RunFolder.open(tmp_path, config()), pytest.raises(InputError, match="another run"):
        opened(tmp_path, config())


def test_an_earlier_releases_config_may_differ_only_where_the_user_chose_nothing(tmp_path):
    def config(rounds):
        table = {"learners": {"drl-hh": {"rounds": rounds}}}
        return RunConfig.checked({"stages": ["terminal"], "terminal": table})

    path = tmp_path / "config.toml"
    write_config(path, config(12))
    stored = tomllib.loads(path.read_text())
    learner = stored["terminal"]["learners"]["drl-hh"]
    learner["network"]["features"].pop()  # its preset was another
    del learner["validation_instances"]  # and it lacked a setting
    path.write_text(tomli_w.dumps(stored))
    assert is_restated(path, config(12))
    assert not is_restated(path, config(13))
