"""Several seeds: the significance test, and the commands that queue, render and compare them."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

from emt_model import UserError
from emt_model.evaluation.significance import (
    BootstrappedScore,
    run_multi_seed_test,
    run_paired_bootstrap,
)
from emt_model.files import write_json, write_text
from pipeline.compare import compare_systems
from pipeline.tables import __main__ as commands
from pipeline.tables import runs, spec
from pipeline.tables.figures import compute_mean_curves
from pipeline.tables.render import format_markdown
from pipeline.tables.spec import Table, load_tables

SENTENCE_COUNT = 100
RESAMPLE_WEIGHTS = (
    np.random.default_rng(0).multinomial(SENTENCE_COUNT, [1 / SENTENCE_COUNT] * SENTENCE_COUNT, 200)
    / SENTENCE_COUNT
)


def simulate_runs(rng, seed_deviation, test_set_deviation, mean=0):
    """Return three runs of a system whose sentences have a shared and an individual error."""
    errors = rng.normal(0, test_set_deviation, SENTENCE_COUNT)
    errors = errors + rng.normal(0, 0.1, (3, SENTENCE_COUNT))
    scores = rng.normal(mean, seed_deviation, (3, 1)) + np.sqrt(SENTENCE_COUNT) * errors
    return [BootstrappedScore(row.mean(), RESAMPLE_WEIGHTS @ row) for row in scores]


@pytest.mark.parametrize(("seed_deviation", "test_set_deviation"), [(1, 0), (1, 0.5), (0, 1)])
def test_false_positive_rate_is_at_most_nominal(seed_deviation, test_set_deviation):
    rng, rejections, single_run_rejections = np.random.default_rng(0), [], []
    for _ in range(300):
        first, second = (simulate_runs(rng, seed_deviation, test_set_deviation) for _ in range(2))
        result = run_multi_seed_test(first, second)
        rejections.append(result.p_value < 0.05)
        assert rejections[-1] == (not result.low <= 0 <= result.high)
        single_run_rejections.append(run_multi_seed_test(first[:1], second[:1]).p_value < 0.05)
    assert 0.01 <= np.mean(rejections) <= 0.075  # 0.05 plus two standard errors of the simulation
    assert (np.mean(single_run_rejections) > 0.2) == (seed_deviation > 0)


def test_true_difference_is_detected_with_an_interval_that_contains_it():
    rng = np.random.default_rng(0)
    first, second = simulate_runs(rng, 0.5, 0.2, mean=5), simulate_runs(rng, 0.5, 0.2)
    for result in (run_multi_seed_test(first, second), run_multi_seed_test(first, second[:1])):
        assert 0 < result.low < 5 < result.high
    assert run_multi_seed_test(first[:1] * 2, first[:1] * 2) == (0, 0, 0, 1)
    assert run_multi_seed_test(first[:1], second[:1]) == run_paired_bootstrap(
        first[0].value - second[0].value, first[0].samples, second[0].samples
    )


@pytest.fixture
def queued_params(tmp_path, monkeypatch):
    """By experiment name, what is queued in a new git repository whose only table is `demo`."""
    monkeypatch.chdir(tmp_path)
    run_git("init")
    table = Table(
        params={"corpus": "scenes", "languages": ["en", "de", "fr"]},
        columns={"BLEU": ["mean"]},
        seeds=[0, 1],
        curves=["bleu"],
        pair_updates=True,
        rows={
            "Full": {"system": "agents", "params": {"model.community": "full"}},
            "Single": {
                "system": "agents",
                "params": {"model.community": "single"},
                "tuning": [{}, {"train.lr": 0.1}],
            },
        },
    )
    params_by_name = {}
    monkeypatch.setattr(spec, "load_tables", lambda: {"demo": table})
    monkeypatch.setattr(
        commands, "queue_experiment", lambda name, params, _: params_by_name.update({name: params})
    )
    return params_by_name


def run_git(command):
    subprocess.run(["git", *command.split()], check=True, capture_output=True)


def finish_experiments(queued_params):
    """Commit generated metrics. Validation and test rank the candidates inversely."""
    for name, params in queued_params.items():
        is_full, is_tuned = params["model.community"] == "full", params["train.lr"] == 0.1
        bleu = 10 + 2 * params["seed"] + is_full - 5 * is_tuned
        scores = {"bleu": bleu, "sentences": 50}
        write_json(Path("metrics/scores.json"), {"agents": {"en-de": scores}})
        bootstrap = {"bleu": {"samples": [bleu - 0.1, bleu + 0.1], "references": "digest"}}
        result = {"scores": scores, "bootstrap": bootstrap, "examples": {}}
        write_json(Path("metrics/systems/agents/en-de.json"), result)
        config = {"metadata": {"scores": [{"values": {"bleu": 3 + is_tuned}}]}}
        write_json(Path("models/agents/config.json"), config)
        rows = [
            f"game,{epoch},{30 * epoch},bleu,{bleu}\n" for epoch in range(1, 3 + params["seed"])
        ]
        write_text(Path("metrics/curves.csv"), "lesson,epoch,step,measure,value\n" + "".join(rows))
        run_git("add .")
        run_git("-c user.name=test -c user.email= commit --message Results")
        run_git(f"update-ref refs/exps/00/0/{name} HEAD")
    runs.find_cached_commit.cache_clear()
    names = list(queued_params)
    queued_params.clear()
    return names


def test_seeds_are_queued_after_tuning_then_rendered_and_compared(queued_params, capsys):
    commands.queue("demo")
    assert "--missing" in capsys.readouterr().out
    full_0, full_1, _, single_0 = finish_experiments(queued_params)
    commands.queue("demo", missing_only=True)
    assert [(p["seed"], p["train.lr"]) for p in queued_params.values()] == [(1, 0.1)]
    (single_1,) = finish_experiments(queued_params)

    table = spec.select_table("demo")
    markdown = format_markdown(table)
    assert "| Full | 12.00 ± 1.41 | 2 |\n| Single | 6.00 ± 1.41 | 2 |" in markdown
    assert "Single: `train.lr=0.1`" in markdown
    assert "| Full | 13.00 |\n" in format_markdown(spec.select_table("demo", "1,7"))
    assert compute_mean_curves(table, "bleu", per_pair=True) == {
        "Full": ([10, 20], [12, 12]),
        "Single": ([30, 60], [6, 6]),
    }
    commands.render("demo")
    assert "updates of each pair" in Path("metrics/demo-updates.svg").read_text("utf-8")

    capsys.readouterr()
    compare_systems("Full", "Single", table_name="demo")
    compare_systems(f"{full_0}:agents,{full_1}:agents", f"{single_0}:agents,{single_1}:agents")
    output = capsys.readouterr().out
    # Welch's margin for two runs a side is 4.30 * sqrt(2 / 2 + 2 / 2).
    assert output.count("+6.00  -0.08 to +12.08  0.051") == output.count("between seeds and") == 2
    compare_systems(f"{full_0}:agents", f"{single_0}:agents")
    assert "ignore the variance between seeds" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("run_command", "message"),
    [
        (lambda: commands.queue("demo", ["seed=3"]), "Use --seeds"),
        (lambda: commands.queue("demo", seeds="1,x"), "list of integers"),
        (lambda: compare_systems("agents,agents", "lexicon"), "repeated run"),
        (lambda: compare_systems("Ful", "Single", "demo"), "Did you mean 'Full'"),
        (lambda: compare_systems("Full", "Single", "demo", "8,9"), "no finished runs"),
    ],
)
def test_invalid_command_queues_nothing(run_command, message, queued_params):
    with pytest.raises(UserError, match=message):
        run_command()
    assert not queued_params
    runs.find_cached_commit.cache_clear()


def test_agents_and_baseline_have_equal_budgets_in_task2():
    rows = load_tables()["task2-best"].rows
    baseline, agents = rows["N&N, tuned"], rows["Agents, tuned"]
    assert len(agents.tuning) == len(baseline.tuning) > 1
    assert agents.seeds == baseline.seeds


@pytest.mark.parametrize(
    ("subset_name", "table_name"), [("task2-best", "task2"), ("community-curves", "communities")]
)
def test_table_with_seeds_reuses_the_experiments_of_its_full_table(subset_name, table_name):
    subset_run_names, run_names = (
        {
            run.override_params(params).name
            for row in table.rows.values()
            for run in table.list_runs(row)
            for params in row.tuning or [{}]
        }
        for table in (load_tables()[subset_name], load_tables()[table_name])
    )
    assert subset_run_names < run_names
