import json
import re
import subprocess
import sys
from copy import deepcopy
from importlib.util import find_spec

import pytest
from click.testing import CliRunner

from homehum.cli import evaluating
from worker.evaluation import bench, extraction
from worker.evaluation.report.claims import judge_claims


def evaluate(folder, out, *options):
    usual = ["--recipe", "light", "--jobs", "1", "--repeats", "2"]
    arguments = [str(argument) for argument in (folder, "--out", out, *usual, *options)]
    return CliRunner().invoke(evaluating.evaluate, arguments, catch_exceptions=False)


@pytest.fixture(scope="module")
def out(dcase, tmp_path_factory):
    folder = tmp_path_factory.mktemp("out")
    run = evaluate(dcase, folder)
    assert run.exit_code == 0, run.output
    return folder


@pytest.fixture(scope="module")
def results(out):
    return json.loads((out / "results.json").read_text())


def test_every_method_is_scored_in_both_settings_and_tells_plain_sounds_apart(results):
    named = {"dmm", "dmm_one_stream", "kmeans", "spectral", "spectral_frames", "mlp", "mlp_one_beam"}
    assert results["methods"].keys() >= named
    for method in results["methods"].values():
        assert 0.5 < method["L"]["accuracy"] <= 1
        assert 0.5 < method["S"]["f1"] <= 1
        assert sum(sum(row.values()) for row in method["L"]["confusion"].values()) in (36, 2 * 36)
        assert "absence" not in method["L"]["confusion"]
    assert results["methods"]["dmm"]["L"]["f1"] > 0.9
    assert results["seed"] == 0
    assert results["versions"].keys() >= {"homehum", "scikit-learn", "streams"}


def test_lda_is_run_with_gensim_and_said_to_be_left_out_without_it(results):
    has_gensim = find_spec("gensim") is not None
    assert ("lda" in results["methods"]) == ("gensim" in results["versions"]) == has_gensim
    assert any("needs gensim" in note for note in results["notes"]) != has_gensim


def test_the_sweeps_change_what_they_sweep(results):
    sweeps = results["sweeps"]
    assert [point["clusters_found"] for point in sweeps["k"]["kmeans"]] == [10, 18]
    sizes = [point["vocabulary"]["spectral"] for point in sweeps["tfr"]]
    assert sizes == sorted(sizes)
    assert sizes[0] < sizes[-1]
    kept, dropped = (sweeps["absence_words"][case]["vocabulary"]["direction"] for case in ("kept", "dropped"))
    assert dropped < kept


def test_the_chains_outrun_the_stopping_rule_which_stops_where_the_products_dmm_does(results):
    convergence = results["convergence"]
    assert [len(chain) for chain in convergence["log_joint"]] == [2 * results["recipe"]["sweeps"]] * 2
    assert max(convergence["stops"]["rule"]["sweeps"]) < results["recipe"]["sweeps"]
    assert convergence["stops"]["rule"]["S"]["f1"] == results["methods"]["dmm"]["S"]["f1"]


def test_a_claim_is_judged_by_the_figures(results):
    def verdict(f1, scatter):
        changed = deepcopy(results)
        changed["methods"]["dmm"]["S"] |= {"f1": f1, "f1_sd": scatter}
        changed["methods"]["kmeans"]["S"] |= {"f1": 0.7, "f1_sd": 0}
        return next(
            claim.verdict for claim in judge_claims(changed) if claim.claim == "The DMM beats K-means."
        )

    assert [verdict(0.8, 0.01), verdict(0.6, 0.01)] == ["held", "did not hold"]
    assert verdict(0.71, 0) == verdict(0.8, 0.2) == "no clear difference"


def test_the_report_needs_no_other_file_and_says_that_the_folds_are_fewer(out):
    report = (out / "report.html").read_text()
    assert [address[:18] for address in re.findall(r'(?:src|href)="(.*?)"', report)] == [
        "data:image/svg+xml"
    ] * 5
    assert "4 folds in place of the paper&#39;s 64" in report


def test_a_second_run_computes_nothing(dcase, out, tmp_path, monkeypatch):
    monkeypatch.delattr(extraction.Listener, "hear")
    monkeypatch.delattr(bench, "_on_one_thread")
    assert evaluate(dcase, tmp_path, "--cache", out / "cache").exit_code == 0
    assert (tmp_path / "report.html").read_text() == (out / "report.html").read_text()


def test_the_same_seed_gives_the_same_figures_from_an_empty_cache(dcase, results, tmp_path):
    evaluate(dcase, tmp_path)
    assert json.loads((tmp_path / "results.json").read_text()) == results


def test_a_codec_that_cannot_be_had_is_named(dcase, tmp_path, monkeypatch):
    monkeypatch.setenv("HOMEHUM_ENCODEC_FOLDER", str(tmp_path))
    run = evaluate(dcase, tmp_path, "--recipe", "paper")
    assert run.exit_code == 1
    assert "The encodec codec cannot be loaded" in run.output


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--recipe", "best", "“best” is neither a recipe"),
        ("--folds", "days", "there is no file days"),
        ("--array", "[[0, 0], [0.1, 0]]", "needs 2 channels"),
        ("--timezone", "Mars", "“Mars” is not a time zone"),
    ],
)
def test_bad_input_stops_the_run_before_any_sound_is_analysed(
    dcase, tmp_path, monkeypatch, option, value, message
):
    monkeypatch.delattr(extraction.Listener, "hear")
    run = evaluate(dcase, tmp_path, option, value)
    assert run.exit_code
    assert message in run.output


def test_a_missing_extra_is_named(dcase, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "needs matplotlib. Install homehum with its “evaluate” extra" in evaluate(dcase, tmp_path).output


def test_the_help_loads_no_library_of_numbers():
    check = "import sys, homehum.cli.evaluating; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
