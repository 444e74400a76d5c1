"""`evaluate` from end to end, on a small invented corpus."""

import csv
import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from bannerveil.cli.main import main
from benchmarks.learned.generate import write
from tests.support import models
from tests.support.programs import free_port, need, running

QUICK = ("--sample", "4", "--pages", "0")
FEW = (*QUICK, "--only", "baselines", "--only", "rules")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write(tmp_path_factory.mktemp("corpus") / "banners.jsonl", models.rows())


@pytest.fixture(scope="module")
def command(corpus):
    return ["evaluate", str(corpus), "--against", str(models.trained()[0])]


def run(command, folder, *more):
    assert main([*command, "-o", str(folder), *more]) == 0
    return results(folder)


def results(folder):
    """Every table's rows, without the one column that differs from run to run."""
    tables = json.loads((folder / "results.json").read_text())["tables"]
    return {
        key: [{name: cell for name, cell in row.items() if name != "CPU ms"} for row in t["rows"]]
        for key, t in tables.items()
    }


def row(rows, **wanted):
    (found,) = (each for each in rows if ({"protocol": "all"} | wanted).items() <= each.items())
    return found


def journal(folder):
    path = folder / "trials.jsonl"
    return path.read_text().splitlines()[1:] if path.exists() else []


@pytest.fixture(scope="module")
def alone(command, tmp_path_factory):
    return run(command, tmp_path_factory.mktemp("alone"), *FEW)


def test_it_makes_every_table_as_text_json_csv_and_a_page(command, tmp_path, capsys):
    unseen = shutil.copytree(command[-1], tmp_path / "unseen") / "models.json"
    unseen.write_text(json.dumps(json.loads(unseen.read_text()) | {"seed": 1}))
    tables = run(command, tmp_path, *QUICK, "--unseen", str(unseen.parent))
    assert list(tables) == [
        *("accuracy", "learned", "baselines", "rules", "spaces"),
        *("filtering", "transfer", "noticed", "lexicon"),
    ]
    ours = row(tables["learned"], against="cnn-vendor", strategy="default", start="plan")
    paper = row(tables["learned"], against="cnn-vendor", strategy="swarm")
    assert (ours["n"], ours["SR"]["value"]) == (4, 100)
    assert ours["SR"]["low"] < 100
    assert ours["QN"]["value"] < paper["QN"]["value"] / 4
    assert row(tables["rules"], strategy="default", start="plan")["SR"]["value"] == 100
    quiet = row(tables["noticed"], strategy="default, stealth", detector="unusual characters")
    assert quiet["noticed"]["value"] == 0
    by_protocol = [r["n"] for r in tables["accuracy"] if r["scanner"] == "cnn-vendor"]
    assert by_protocol[0] == sum(by_protocol[1:])

    with (tmp_path / "learned.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [float(r["SR"]) for r in csv.DictReader(file)] == [
            r["SR"]["value"] for r in tables["learned"]
        ]
    assert "<svg" in (tmp_path / "report.html").read_text()
    assert "Against learned scanners" in capsys.readouterr().out


def test_a_stopped_run_resumes_and_another_seed_does_not(command, alone, tmp_path, capsys):
    run(command, tmp_path, *FEW)
    whole = journal(tmp_path)
    (tmp_path / "trials.jsonl").write_text("\n" + "\n".join(whole[:10]) + "\n" + whole[10][:30])
    assert run(command, tmp_path, *FEW) == alone
    assert f"resuming: 10 of {len(whole)} trials" in capsys.readouterr().err
    assert len(journal(tmp_path)) == len(whole) + 1
    run(command, tmp_path, *FEW, "--seed", "1")
    assert "resuming" not in capsys.readouterr().err


def test_changed_models_are_measured_afresh(command, tmp_path, capsys):
    copy = shutil.copytree(command[-1], tmp_path / "models")
    own = [*command[:-1], str(copy), *QUICK, "--only", "rules"]
    run(own, tmp_path / "out")
    (copy / "keywords.json").write_text((copy / "keywords.json").read_text() + "\n")
    run(own, tmp_path / "out")
    assert "resuming" not in capsys.readouterr().err


def test_rows_can_be_narrowed_to_a_strategy(command, tmp_path):
    rows = run(command, tmp_path, *QUICK, "--only", "rules", "--strategy", "shadow")["rules"]
    assert {each["strategy"] for each in rows} == {"shadow", "shadow, every word"}


def test_two_cores_give_the_same_results(command, alone, tmp_path):
    assert run(command, tmp_path, *FEW, "--jobs", "2") == alone


def test_a_cluster_gives_the_same_results_though_a_worker_is_killed(command, alone, tmp_path):
    distributed = pytest.importorskip("distributed")
    port, out = free_port(), tmp_path / "out"
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    quiet = {"cwd": tmp_path, "stderr": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
    with ExitStack() as stack:

        def start(*arguments):
            environment = os.environ | {"OMP_NUM_THREADS": "1"}
            process = stack.enter_context(subprocess.Popen(arguments, env=environment, **quiet))
            stack.callback(process.kill)
            return process

        stack.enter_context(running([*dask, "scheduler", "--port", port, *local], port, **quiet))
        worker = (*dask, "worker", address, *local, "--no-nanny", "--nthreads", "1")
        doomed, _ = start(*worker, "--name", "doomed"), start(*worker)
        client = stack.enter_context(distributed.Client(address))
        client.wait_for_workers(2, timeout=90)
        ours = (sys.executable, "-m", "bannerveil", *command, *FEW)
        evaluation = start(*ours, "-o", out, "--cluster", address)
        busy = client.scheduler_info()["workers"]
        (busy,) = (where for where, about in busy.items() if about["name"] == "doomed")
        while not client.processing()[busy]:
            assert evaluation.poll() is None
            time.sleep(0.02)
        doomed.kill()
        assert evaluation.wait(150) == 0
    assert results(out) == alone


def test_chromium_measures_visual_consistency(command, tmp_path):
    need("chromium")
    rows = run(command, tmp_path, "--sample", "1", "--pages", "1", "--only", "baselines")
    assert row(rows["baselines"], strategy="default, limited")["VC"] == "1 of 1"
    assert row(rows["baselines"], strategy="textfooler")["VC"] == "0 of 1"


def test_without_models_it_trains_them_once(tmp_path, capsys):
    rows = [{"banner": r["banner"], "brand": r["brand"]} for r in models.rows(40, pages=0)]
    (corpus := tmp_path / "small.jsonl").write_text("\n".join(map(json.dumps, rows)))
    for trains in (True, False):
        tables = run(["evaluate", str(corpus)], tmp_path / "out", "--only", "accuracy")
        assert ("training" in capsys.readouterr().err) is trains
    assert row(tables["accuracy"], scanner="ngram-vendor")["right"]["value"] > 50


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--sample", "0"], "whole number from 1"),
        (["--strategy", "swram"], "did you mean 'swarm'"),
        (["--only", "noticed", "--strategy", "regex"], "no row to show"),
        (["--only", "everything"], "invalid choice"),
        (["--jobs", "2", "--cluster", "tcp://127.0.0.1:1"], "not allowed with"),
        (["--cluster", "nonsense://"], "found no Dask scheduler"),
        (["--against", "missing.json"], "cannot read"),
        (["--unseen", "."], "would be read as part of"),
        (["-o", "."], "holds other files"),
    ],
)
def test_bad_usage_gets_one_line(command, tmp_path, monkeypatch, capsys, more, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "results.json").write_text("mine")
    assert main([*command, *QUICK, *more]) == 2
    (line,) = [x for x in capsys.readouterr().err.splitlines() if x.startswith("bannerveil:")]
    assert message in line
    assert (tmp_path / "results.json").read_text() == "mine"


def test_unseen_models_need_another_seed(command, tmp_path, capsys):
    assert main([*command, "-o", str(tmp_path), "--unseen", command[-1]]) == 2
    assert "another --seed" in capsys.readouterr().err


def test_banners_that_the_models_were_trained_on_are_never_tested(command, tmp_path, capsys):
    run(command, tmp_path / "same", "--only", "accuracy")
    assert "left out" not in capsys.readouterr().err
    regrouped = [each | {"group": str(number)} for number, each in enumerate(models.rows())]
    (corpus := tmp_path / "other.jsonl").write_text("\n".join(map(json.dumps, regrouped)))
    run(["evaluate", str(corpus), *command[2:]], tmp_path / "other", "--only", "accuracy")
    assert "that they had seen are left out" in capsys.readouterr().err


def test_a_corpus_without_labels_is_refused(command, tmp_path, capsys):
    (corpus := tmp_path / "bare.jsonl").write_text('{"banner": "220 ready"}\n')
    assert main(["evaluate", str(corpus), *command[2:], "-o", str(tmp_path / "out")]) == 2
    assert "no labelled banner" in capsys.readouterr().err
