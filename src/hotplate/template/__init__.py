"""Internal. The template language. It reads no network, and only the files that it is given."""

from hotplate.template.blueprint import Blueprint, OutputDefinition, ResourceDefinition
from hotplate.template.conversions import coerce
from hotplate.template.expressions import EvaluationError, Scope
from hotplate.template.functions.base import Facade
from hotplate.template.functions.lookups import select
from hotplate.template.inputs import Input
from hotplate.template.parameters import Parameter
from hotplate.template.sources import Sources, gather
from hotplate.template.stack import compile_child, compile_stack

__all__ = [
    "Blueprint",
    "EvaluationError",
    "Facade",
    "Input",
    "OutputDefinition",
    "Parameter",
    "ResourceDefinition",
    "Scope",
    "Sources",
    "coerce",
    "compile_child",
    "compile_stack",
    "gather",
    "select",
]
