"""The theory of online learning, checked on sequences of linear losses."""

import numpy as np
import pytest

from automl.learners.ftrl import regret

RADIUS, LARGEST = 2.0, 3.0


def random_losses(n_rounds, seed):
    random = np.random.default_rng(seed)
    gradients = random.normal(0.2 * (seed % 3), 1, (n_rounds, 1 + seed % 4))
    return LARGEST * gradients / np.linalg.norm(gradients, axis=1, keepdims=True).clip(1)


def spiteful_losses(n_rounds):
    """Each is as long as allowed, and points just where FTRL is about to play."""
    gradients = np.zeros((n_rounds, 2))
    for t in range(n_rounds):
        play = regret.follow_the_regularised_leader(gradients, RADIUS, LARGEST)[t]
        direction = play if np.linalg.norm(play) > 1e-9 else np.array([0.6, 0.8])
        gradients[t] = LARGEST * direction / np.linalg.norm(direction)
    return gradients


SEQUENCES = {
    "alternating": LARGEST * regret.alternating(400),
    "spiteful": spiteful_losses(200),
    "constant": np.full((400, 1), LARGEST),
    "turning": LARGEST * np.repeat([[1.0], [-1.0]], [130, 270], axis=0),
} | {f"random_{seed}": random_losses(10 + 90 * seed, seed) for seed in range(6)}
sequences = pytest.mark.parametrize("gradients", SEQUENCES.values(), ids=list(SEQUENCES))


def test_regret_is_against_the_best_fixed_point_in_hindsight():
    gradients = random_losses(50, seed=1)
    plays = regret.follow_the_leader(gradients, RADIUS)
    angles = np.linspace(0, 2 * np.pi, 5_000)
    rim = RADIUS * np.stack([np.cos(angles), np.sin(angles)])
    searched = np.cumsum(np.einsum("ti,ti->t", gradients, plays))
    searched -= np.cumsum(gradients @ rim, axis=0).min(axis=1)
    np.testing.assert_allclose(regret.regret(gradients, plays, RADIUS), searched, atol=1e-4)


@pytest.mark.parametrize("n_rounds", [10, 100, 10_000])
def test_following_the_leader_loses_every_alternating_round(n_rounds):
    gradients = regret.alternating(n_rounds)
    plays = regret.follow_the_leader(gradients, radius=1)
    assert regret.regret(gradients, plays, radius=1)[-1] == pytest.approx(n_rounds - 0.5)


@sequences
def test_being_the_leader_has_no_regret(gradients):
    assert regret.regret(gradients, regret.be_the_leader(gradients, RADIUS), RADIUS).max() <= 1e-9


@sequences
def test_the_followers_regret_is_at_most_what_peeking_would_save(gradients):
    follower = regret.follow_the_leader(gradients, RADIUS)
    saved = regret.losses(gradients, follower - regret.be_the_leader(gradients, RADIUS))
    assert (regret.regret(gradients, follower, RADIUS) <= np.cumsum(saved) + 1e-9).all()


@sequences
@pytest.mark.parametrize("sigma", [1.0, 40.0])
def test_a_penalty_adds_its_value_at_the_best_point_to_that_bound(gradients, sigma):
    leaders = regret.leaders(gradients, RADIUS, sigma)
    saved = regret.losses(gradients, leaders[:-1] - leaders[1:]).sum()
    assert regret.regret(gradients, leaders[:-1], RADIUS)[-1] <= saved + sigma * RADIUS**2 / 2


@sequences
def test_ftrl_stays_within_its_bound(gradients):
    plays = regret.follow_the_regularised_leader(gradients, RADIUS, LARGEST)
    bound = LARGEST * RADIUS * np.sqrt(2 * len(gradients))
    assert regret.regret_bound(len(gradients), RADIUS, LARGEST) == pytest.approx(bound)
    assert regret.regret(gradients, plays, RADIUS).max() <= bound
    assert np.linalg.norm(plays, axis=1).max() <= RADIUS + 1e-9


def test_the_bound_is_not_idle():
    gradients = SEQUENCES["turning"]
    plays = regret.follow_the_regularised_leader(gradients, RADIUS, LARGEST)
    assert (
        regret.regret(gradients, plays, RADIUS)[-1] > regret.regret_bound(400, RADIUS, LARGEST) / 2
    )


def test_the_players_do_not_see_the_round_that_they_play():
    gradients = random_losses(30, seed=2)
    changed = np.vstack([gradients[:20], -gradients[20:]])
    for play in (
        lambda g: regret.follow_the_leader(g, RADIUS),
        lambda g: regret.follow_the_regularised_leader(g, RADIUS, LARGEST),
    ):
        np.testing.assert_array_equal(play(gradients)[:21], play(changed)[:21])
        assert not np.allclose(play(gradients)[21:], play(changed)[21:])
