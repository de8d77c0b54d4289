"""A family with all its settings: one configuration to try."""

from dataclasses import dataclass, fields, replace

from automl.core.errors import OptionError, suggestion
from automl.families.family import Family, Params
from automl.features.spec import ViewSpec

PREP = "prep."


def is_preparation(key: str) -> bool:
    """Whether a setting is about the features or the target, rather than the model."""
    return key.startswith(PREP) or key == "target"


@dataclass(frozen=True)
class Recipe:
    family: Family
    params: Params
    most_rows: int | None = None  # if set, it trains on a sample this large
    approximate: bool = False

    @property
    def _view_params(self) -> Params:
        return {k.removeprefix(PREP): v for k, v in self.params.items() if k.startswith(PREP)}

    def check(self) -> None:
        known = [field.name for field in fields(ViewSpec)]
        for name in self._view_params:
            if name not in known:
                raise OptionError(f"There is no setting {PREP}{name}. {suggestion(name, known)}")

    @property
    def view(self) -> ViewSpec:
        return replace(self.family.view, **self._view_params)

    @property
    def target_form(self) -> str:
        return self.params.get("target", "plain")

    @property
    def settings(self) -> Params:
        """Its params, with the preparation that they leave unsaid."""
        view = {PREP + name: value for name, value in vars(self.view).items()}
        return view | {"target": self.target_form} | self.params

    @property
    def model_params(self) -> Params:
        return {key: value for key, value in self.params.items() if not is_preparation(key)}
