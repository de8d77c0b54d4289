"""From the search's trials to one predictor and its estimate."""

from dataclasses import dataclass, replace

from automl.core.findings import Finding
from automl.core.options import Options
from automl.ensemble.blend import Blend, Blender
from automl.ensemble.estimate import Assessment, assess
from automl.ensemble.members import Assembled, assemble
from automl.ensemble.refits import refit
from automl.training.searching import Searched
from automl.training.setting import Setting


@dataclass(frozen=True)
class Finished:
    blender: Blender
    blend: Blend
    assembled: Assembled
    assessment: Assessment


def finish(options: Options, setting: Setting, searched: Searched) -> Finished:
    chooser, executor, clock = searched.chooser, setting.executor, setting.clock
    blender, blend = chooser.choose()
    refits = refit(
        chooser.orders(blender, blend),
        len(setting.problem.y),
        executor,
        clock,
        clock.remaining - chooser.seconds_to_assess() * (0.5 if chooser.requires_refit else 1),
        setting.seed,
        is_required=chooser.requires_refit,
        inspect=chooser.mode != "blend",
    )
    stored = searched.results.models
    lost = [i for i in blend.weights if blender.trials[i].record.number not in stored]
    if not all(isinstance(refits.get(position), list) for position in lost):
        blender, blend = chooser.choose(stored_only=True)

    def has_time() -> bool:
        return clock.remaining > -0.2 * clock.leeway

    assessment = assess(blender, blend, setting.baseline, setting.seed, has_time)
    assembled = assemble(blender, blend, searched.results, refits, chooser.requires_refit)
    if blender.latency(blend) > blender.prices.most_seconds:
        milliseconds = 1000 * (blender.latency(blend) + setting.reading_seconds)
        text = (
            f"No model is sure to predict one row within {options.max_latency_ms:g} ms. This is "
            f"the quickest, at about {milliseconds:.2g} ms."
        )
        findings = (*assembled.findings, Finding("latency", text, caution=True))
        assembled = replace(assembled, findings=findings)
    return Finished(blender, blend, assembled, assessment)
