"""Following the leader can lose every round. With a penalty, regret grows only like √T."""

import numpy as np
from matplotlib.figure import Figure

from automl.learners.ftrl import regret

N_ROUNDS, RADIUS, LARGEST = 1_000, 1.0, 1.0
SEQUENCES = {
    "Alternating losses": regret.alternating(N_ROUNDS),
    "Random losses": np.random.default_rng(0).uniform(-LARGEST, LARGEST, (N_ROUNDS, 1)),
}

bound = regret.regret_bound(N_ROUNDS, RADIUS, LARGEST)
figure = Figure(figsize=(9, 3.6), layout="constrained")
for axes, (title, gradients) in zip(figure.subplots(1, 2), SEQUENCES.items(), strict=True):
    players = {
        "Follow the leader": regret.follow_the_leader(gradients, RADIUS),
        "FTRL": regret.follow_the_regularised_leader(gradients, RADIUS, LARGEST),
    }
    print(title)
    for name, plays in players.items():
        regrets = regret.regret(gradients, plays, RADIUS)
        axes.plot(np.arange(1, N_ROUNDS + 1), regrets, label=name)
        print(f"  {name}: {regrets[-1]:.1f}")
    print(f"  FTRL's bound: {bound:.1f}")
    axes.axhline(bound, color="grey", linestyle="--", label="FTRL's bound, GR√(2T)")
    axes.set(title=title, xlabel="Round", ylabel="Regret")
figure.axes[0].legend()
figure.savefig("regret.png", dpi=120)
print("Wrote regret.png.")
