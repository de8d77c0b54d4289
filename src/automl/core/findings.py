"""What the user should know about their data or their run, in plain words."""

from automl.core.plain import plain


@plain("finding")
class Finding:
    topic: str  # a short stable name for programs, such as "row_id" or "duplicates"
    text: str
    columns: tuple[str, ...] = ()
    caution: bool = False  # belongs beside the verdict
