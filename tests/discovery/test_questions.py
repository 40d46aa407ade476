from dataclasses import replace

import numpy as np
import pytest

from homehum.core.labels import MIXED, NOT_SURE
from homehum.core.recipes import RECIPES
from tests.discovery.homes import FIRST_CELL, answer, hear, join
from worker.discovery.corpus import Statement, locate
from worker.discovery.labeller import teach
from worker.discovery.model import train
from worker.discovery.questions import propose
from worker.evaluation.interview import NO_CELLS, interview

LIGHT = RECIPES["light"]


def ask(model, statements, count=1, **given):
    defaults = {"hearable": model.cells, "hours": np.zeros(len(model.cells), int), "taken": ()}
    return propose(model, teach(model, statements, NO_CELLS), statements, count=count, **defaults | given)


def sound_of(proposal, model, truth):
    (sound,) = set(truth[locate(model.cells, proposal.cells)].tolist())
    return sound


def test_the_first_questions_are_each_about_another_sound_and_then_asking_stops(model, truth):
    statements, _ = list(interview(model, truth, 30))[-1]
    assert sorted(statement.label for statement in statements[:5]) == [0, 1, 2, 3, 4]
    assert len(statements) <= 10


def test_questions_asked_together_avoid_each_other_and_those_on_screen(model, answers, truth):
    proposals = ask(model, [], count=9, taken=[answers[2].cells])
    assert sorted(sound_of(proposal, model, truth) for proposal in proposals) == [0, 1, 3, 4]


def test_examples_have_clips_and_come_from_different_times(model, truth):
    hearable = model.cells[(truth == 3) & (model.cells % 2 == 0)]
    (proposal,) = ask(model, [], count=3, hearable=hearable)
    assert np.isin(proposal.cells, hearable).all()
    assert len(proposal.cells) == 3
    assert np.diff(proposal.cells).min() >= 15
    assert ask(model, [], hearable=hearable[:2]) == []


def test_a_question_says_when_in_the_day_its_sound_happens(model, answers, truth):
    (proposal,) = ask(model, answers[:4], hours=np.where(truth == 4, 18, 3))
    assert np.flatnonzero(proposal.hours).tolist() == [18]


@pytest.mark.parametrize("seed", range(0, 40, 10))
def test_of_two_like_sounds_the_one_with_a_daily_hour_is_asked_first(seed):
    day = np.repeat([0, 1, 0, 2], 15)
    corpus, truth = join(*(hear(day, seed + n, FIRST_CELL + 8640 * n) for n in range(6))), np.tile(day, 6)
    model = replace(train(corpus, [], LIGHT), clusters=truth)  # a sound in more clusters is worth more
    any_hour = np.repeat(np.arange(0, 24, 4), len(day))
    for habit in (1, 2):
        (proposal,) = ask(model, [answer(corpus, truth, 0)], hours=np.where(truth == habit, 8, any_hour))
        assert sound_of(proposal, model, truth) == habit


def test_a_sound_that_a_person_was_not_sure_of_is_not_asked_again(model, answers, corpus, truth):
    skipped = [*answers[:4], answer(corpus, truth, 4, NOT_SURE)]
    assert 4 not in [sound_of(proposal, model, truth) for proposal in ask(model, skipped, count=5)]


def test_a_cluster_of_different_things_is_split_and_its_parts_are_asked(corpus, truth, model, answers):
    merged = np.unique(np.where(truth >= 3, -1, model.clusters), return_inverse=True)[1]
    model = replace(model, clusters=merged)
    mixed = Statement(MIXED, np.sort([*answers[3].cells[:2], answers[4].cells[0]]))
    _, labeller = list(interview(model, truth, 6, earlier=[*answers[:3], mixed]))[-1]
    assert np.mean(labeller.label(corpus).labels == truth) > 0.95


def test_an_answer_that_the_rest_contradicts_is_asked_again_and_put_right(model, answers, corpus, truth):
    slipped = [*answers, answer(corpus, truth, 2, label=1)]
    (proposal,) = ask(model, slipped)
    assert proposal.again
    assert sound_of(proposal, model, truth) == 2
    assert not np.isin(proposal.cells, answers[2].cells).any()
    _, labeller = list(interview(model, truth, 5, earlier=slipped))[-1]
    assert np.mean(labeller.label(corpus).labels == truth) > 0.97


def test_a_new_appliance_is_asked_about_first_and_one_answer_names_it(model, corpus, truth):
    statements, labeller = list(interview(model, truth, 30))[-1]
    day = np.repeat([0, 7, 1, 7, 0], 15)
    both, whole = join(corpus, hear(day, 1, FIRST_CELL + 8640)), np.concatenate([truth, day])
    retrained = train(both, statements, LIGHT, previous=(model, labeller))
    later, labeller = list(interview(retrained, whole, 1, earlier=statements))[-1]
    assert later[-1].label == 7
    assert np.mean(labeller.label(both).labels == whole) > 0.97


@pytest.mark.parametrize("seed", range(6))
def test_a_home_with_one_steady_sound_is_asked_twice_at_most(seed):
    truth = np.zeros(600, int)
    model = train(hear(truth, seed), [], LIGHT)
    assert 1 <= len(list(interview(model, truth, 30))[-1][0]) <= 2
