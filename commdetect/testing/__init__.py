"""The conformance kit for plugin authors: see :func:`check_component`."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any

from ..base.errors import ConvergenceWarning, PluginError, one_line
from ..plugin.contracts import Component
from ..plugin.discovery import check_class
from ..plugin.registry import configure, fault
from .checks import CHECKS

__all__ = ["ConformanceError", "check_component"]


class ConformanceError(PluginError, AssertionError):
    """A component failed some of the checks."""

    failures: Mapping[str, str]
    """What went wrong, by the name of the check."""


def check_component(component: type[Component] | Component, **options: Any) -> None:
    """Run a component on small inputs, and raise if it breaks the contract of its base class.

    The component need not be registered. The
    :class:`ConformanceError` lists every failed check, and has the first failure as its cause.

    Parameters
    ----------
    component
        A component class, or an instance.
    **options
        The options to check it with.

    Examples
    --------
    >>> import commdetect
    >>> check_component(commdetect.components("method")["leiden"], resolution=2)
    """
    if isinstance(component, Component):
        options = dict(component) | options
        component = type(component)
    instance = configure(check_class(component), options)
    errors: dict[str, Exception] = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        for name, check in CHECKS.items():
            try:
                check(instance)
            except Exception as error:
                errors[name] = error
                if name == "output":
                    break  # The remaining checks would only repeat it.
    if errors:
        failures = {name: _reason(error) for name, error in errors.items()}
        lines = "".join(f"\n- {name}: {reason}" for name, reason in failures.items())
        failure = ConformanceError(str(fault(instance, f"failed these checks:{lines}")))
        failure.failures = failures
        raise failure from next(iter(errors.values()))


def _reason(error: Exception) -> str:
    return str(error) if isinstance(error, PluginError) else one_line(error)
