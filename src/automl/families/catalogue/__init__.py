"""The built-in families. Every module here that lists FAMILIES is picked up."""

import pkgutil
from functools import cache
from importlib import import_module

from automl.families.family import Family


@cache
def all_families() -> dict[str, Family]:
    modules = (
        import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)
    )
    return {family.name: family for module in modules for family in module.FAMILIES}
