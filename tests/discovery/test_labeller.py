import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from homehum.core.labels import MIXED, NOT_SURE, QUIET, UNNAMED
from homehum.core.recipes import RECIPES
from tests.discovery.homes import FIRST_CELL, after_a_move, answer, hear, join, schedule, stream, with_echo
from worker.discovery.corpus import Corpus, Statement, take
from worker.discovery.labeller import Labeller, teach
from worker.discovery.model import Model, train
from worker.evaluation.interview import NO_CELLS, interview

LIGHT = RECIPES["light"]
PLAIN = replace(RECIPES["paper"], streams=LIGHT.streams)
TOMORROW = FIRST_CELL + 8640


def labels(model, statements, corpus, recent=NO_CELLS):
    return teach(model, statements, recent).label(corpus).labels


def test_one_answer_a_sound_labels_another_day(model, answers, truth):
    said = teach(model, answers, NO_CELLS).label(hear(truth, 1, TOMORROW))
    assert np.mean(said.labels == truth) > 0.97
    assert said.sure.mean() > 0.7
    assert np.mean((said.labels == truth)[said.sure]) > 0.99


@pytest.mark.parametrize("skips", [[], [MIXED, NOT_SURE]])
def test_without_a_name_everything_is_unnamed(model, corpus, truth, skips):
    said = teach(model, [answer(corpus, truth, 1, skip) for skip in skips], NO_CELLS).label(corpus)
    assert (said.labels == UNNAMED).all()
    assert not said.sure.any()


@pytest.mark.parametrize("named", [[1], [0, 1, 2]])
def test_a_sound_that_nobody_named_does_not_take_the_nearest_name(model, answers, corpus, truth, named):
    said = labels(model, [answers[sound] for sound in named], corpus)
    assert np.mean(said == np.where(np.isin(truth, named), truth, UNNAMED)) > 0.95


def test_a_sound_that_is_new_since_training_is_unnamed_and_rare(model, answers):
    day = np.repeat([1, 7, 0], 20)
    said = teach(model, answers, NO_CELLS).label(hear(day, 1, TOMORROW))
    assert (said.labels[22:38] == UNNAMED).all()
    assert (said.commonness[22:38] == 0).all()
    assert (said.commonness[:18] > 0).all()


@pytest.fixture(scope="module")
def one_microphone(corpus, truth):
    """Sounds 3 and 4 are the same voices, from a visitor's chair and from the television."""
    return train(with_echo(by_sound_alone(truth.clip(0, 3)), truth), [], LIGHT)


def by_sound_alone(sounds, *where):
    heard = hear(sounds, *where)
    return replace(heard, streams=heard.streams[:1])


def test_one_microphone_tells_the_television_from_a_visitor_by_its_echo(one_microphone, answers, truth):
    day = with_echo(by_sound_alone(truth.clip(0, 3), 1, TOMORROW), truth, 1)
    assert np.mean(labels(one_microphone, answers, day) == truth) > 0.95


def test_known_voices_from_a_new_place_are_not_company_until_someone_says_so(one_microphone, answers):
    sounds, places = np.repeat([[0, 3, 0, 3], [0, 9, 0, 9]], 30, axis=1)
    day = with_echo(by_sound_alone(sounds, 1, TOMORROW), places, 1)
    said = teach(one_microphone, answers, NO_CELLS).label(day)
    assert np.mean(said.labels[places == 9] == UNNAMED) > 0.9
    assert not said.sure[places == 9].any()
    correction = Statement(4, day.cells[30:60], correction=True)
    assert np.mean(labels(one_microphone, [*answers, correction], day, day)[90:] == 4) > 0.9


def test_half_a_minute_of_activity_survives_among_hours_of_quiet(model, answers):
    day = np.repeat([0, 2, 0], [700, 3, 700])
    assert np.flatnonzero(labels(model, answers, hear(day, 1, TOMORROW)) == 2).tolist() == [700, 701, 702]


def test_a_correction_of_a_new_sound_teaches_it_before_any_retraining(model, answers):
    day = np.repeat([0, 7, 1, 7, 2], 40)
    today = hear(day, 1, TOMORROW)
    correction = Statement(7, today.cells[40:80], correction=True)
    assert np.mean(labels(model, [*answers, correction], today, take(today, slice(10, 110))) == day) > 0.95


def test_a_correction_names_its_sound_elsewhere_and_not_the_quiet_at_its_edges(model, answers, corpus, truth):
    today = hear(np.repeat([0, 4, 0], [33, 30, 33]), 1, TOMORROW)
    correction = Statement(4, today.cells[30:66], correction=True)
    assert np.mean(labels(model, [*answers[:4], correction], corpus, today) == truth) > 0.97


def test_correcting_silence_to_an_activity_does_not_make_the_fridge_a_sign_of_life(
    model, answers, corpus, truth
):
    today = hear(np.zeros(360, int), 1, TOMORROW)
    reading = Statement(9, today.cells, correction=True)
    assert np.mean(labels(model, [*answers, reading], corpus, today)[truth == 0] == QUIET) > 0.95


def test_two_answers_outvote_one(model, answers, corpus, truth):
    slip = answer(corpus, truth, 2, label=9)
    assert np.mean(labels(model, [*answers, answers[2], slip], corpus) == truth) > 0.97


@pytest.mark.parametrize("recipe", [LIGHT, replace(PLAIN, drop_absence_words=False)], ids=["light", "plain"])
def test_names_outlive_retraining_and_an_undone_answer_still_takes_its_name_away(recipe, corpus, truth):
    first = train(corpus, [], recipe)
    answers, _ = list(interview(first, truth, 30))[-1]
    both, twice = join(corpus, hear(truth, 1, TOMORROW)), np.tile(truth, 2)
    right = labels(first, answers, both) == twice
    second = train(both, answers, recipe, previous=(first, teach(first, answers, NO_CELLS)), seed=1)
    assert right.mean() > 0.9
    assert np.mean((labels(second, answers, both) == twice)[right]) >= 0.97
    assert 4 not in labels(second, [a for a in answers if a.label != 4], both)


def test_retraining_does_not_merge_a_named_cluster_with_its_like(model, answers, corpus, truth):
    halves = np.where(
        (truth == 4) & (np.arange(len(truth)) > np.median(np.flatnonzero(truth == 4))), 5, truth
    )
    first, named = replace(model, clusters=halves), [answer(corpus, halves, sound) for sound in range(6)]
    second = train(corpus, named, LIGHT, previous=(first, teach(first, named, NO_CELLS)))
    assert not set(second.clusters[halves == 4]) & set(second.clusters[halves == 5])


def test_names_recover_from_a_move_before_and_after_the_next_training(model, answers, corpus, truth):
    moved = after_a_move(hear(truth, 1, TOMORROW, turned=3))
    labeller = teach(model, answers, NO_CELLS)
    assert np.mean(labeller.label(moved).labels == truth) > 0.9
    retrained = train(join(corpus, moved), answers, LIGHT, previous=(model, labeller))
    assert np.mean(labels(retrained, answers, moved) == truth) > 0.95


def test_cells_without_words_take_their_neighbours_label_but_not_from_afar(model, answers):
    heard, nothing = hear(np.full(20, 3), 1, TOMORROW), Corpus(TOMORROW + np.arange(20, 40), ())
    said = teach(model, answers, NO_CELLS).label(join(heard, nothing))
    assert said.labels.tolist() == [3] * 22 + [UNNAMED] * 18
    assert not said.sure[20:].any()


@pytest.mark.parametrize("recipe", [LIGHT, PLAIN], ids=["light", "plain"])
def test_a_home_with_no_usable_word_trains_and_is_unnamed(recipe, answers, corpus, model):
    foreign = Corpus(corpus.cells, (stream("x", "unlisted", np.ones((len(corpus.cells), 3))),))
    empty = Model.from_bytes(train(foreign, answers, recipe).to_bytes())
    assert empty.clusters_found == 0
    assert (labels(empty, answers, corpus) == UNNAMED).all()
    assert (labels(model, answers, foreign) == UNNAMED).all()
    assert train(corpus, answers, recipe, previous=(empty, teach(empty, answers, corpus))).clusters_found >= 4


def test_a_plain_vote_names_clusters_and_does_not_smooth(corpus, truth):
    model = train(corpus, [], PLAIN)
    answers = [a for a in list(interview(model, truth, 50))[-1][0] if a.label != 4]
    said = labels(model, answers, hear(np.array([1, 1, 2, 1, 1, 4]), 1, TOMORROW))
    assert said.tolist() == [1, 1, 2, 1, 1, UNNAMED]


def test_the_papers_recipe_drops_the_words_of_cells_answered_quiet(corpus, answers):
    hum = corpus.streams[0].counts[answers[0].cells - FIRST_CELL].indices
    assert np.isin(train(corpus, [], PLAIN).scorer.words[0], hum).any()
    assert not np.isin(train(corpus, answers, PLAIN).scorer.words[0], hum).any()


@pytest.mark.parametrize("recipe", [LIGHT, PLAIN], ids=["light", "plain"])
def test_a_stored_model_and_labeller_label_as_the_first_ones_did(recipe, corpus, answers):
    model = train(corpus, [], recipe)
    stored = teach(Model.from_bytes(model.to_bytes()), answers, NO_CELLS).to_bytes()
    first, second = teach(model, answers, NO_CELLS).label(corpus), Labeller.from_bytes(stored).label(corpus)
    assert all(np.array_equal(value, vars(second)[name]) for name, value in vars(first).items())


def test_live_sound_with_ten_minutes_of_context_is_labelled_as_the_whole_day_is(model, answers):
    day, labeller = hear(schedule(length=7, rounds=12), 1, TOMORROW), teach(model, answers, NO_CELLS)
    assert np.array_equal(
        labeller.label(take(day, slice(101, 300))).labels[60:-60], labeller.label(day).labels[161:240]
    )
    assert len(labeller.label(take(day, slice(1))).labels) == 1
    assert len(labeller.label(take(day, slice(0))).labels) == 0


def test_naming_loads_no_compiler():
    check = (
        "import sys, worker.discovery.questions; sys.exit('numba' in sys.modules or 'sklearn' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", check], check=True)
