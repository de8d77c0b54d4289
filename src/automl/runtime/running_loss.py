"""How a streamed model's loss fell, with each row scored before it was learnt from."""

from automl.core.arrays import Array
from automl.core.plain import plain


@plain("running_loss")
class RunningLoss:
    """The content of a `Detail`. Each array has one value per point of the curve."""

    metric: str  # "log_loss" or "rmse"
    rows: Array  # how many had been scored; they grow geometrically, which suits a log axis
    served: Array  # over all those rows, each scored by the setting that led at the time
    recent: Array  # the same, over only the rows since the point before
    baseline: Array  # over all those rows, of predicting the average of the rows before
    settings: dict[str, Array]  # over all those rows, of each setting, by its trial's name
