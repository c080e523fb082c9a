"""Describe the public names and signatures of lib as plain data."""

import inspect
from importlib import import_module

# Each public module, with the names that it offers besides those in __all__.
MODULES = {
    "calibration": [],
    "classifiers": [],
    "consistency": [],
    "distributions": [],
    "exercises": [],
    "hypotheses": ["relu", "Interval", "Curve"],
    "losses": ["AnyLoss", "as_loss", "linear_form", "resolve_gamma"],
    "plots": [],
    "risks": [],
    "training": [],
    "widgets": [],
}


def parameters(function):
    """Each parameter's name, kind and default. A required one has no default."""
    described = []
    for p in inspect.signature(function).parameters.values():
        default = {} if p.default is p.empty else {"default": repr(p.default)}
        described.append({"name": p.name, "kind": p.kind.name, **default})
    return described


def members(cls):
    """The public methods, properties and fields that lib gives a class."""
    names = set()
    for base in cls.__mro__:
        if base.__module__.startswith("lib."):
            names |= {*vars(base), *inspect.get_annotations(base)}
    return sorted(n for n in names if n == "__call__" or not n.startswith("_"))


def describe():
    """A dict from each dotted name to its parameters, or None if it has none."""
    found = {}
    for module_name, others in MODULES.items():
        module = import_module(f"lib.{module_name}")
        for name in [*module.__all__, *others]:
            path, value = f"{module_name}.{name}", getattr(module, name)
            is_class = inspect.isclass(value)
            takes_arguments = is_class or inspect.isfunction(value)
            found[path] = parameters(value) if takes_arguments else None
            for member in members(value) if is_class else []:
                method = getattr(value, member, None)
                is_method = inspect.isfunction(method) or inspect.ismethod(method)
                found[f"{path}.{member}"] = parameters(method) if is_method else None
    return found
