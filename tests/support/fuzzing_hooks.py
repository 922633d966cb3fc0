"""Loaded by schemathesis. A URL that it makes up must never become a webhook's."""

import os

import schemathesis
from pydantic import TypeAdapter, ValidationError

from gateway.api.inputs import LongText


@schemathesis.hook
def before_call(context, case, kwargs):
    if isinstance(case.body, dict) and "url" in case.body:
        try:
            TypeAdapter(LongText).validate_python(case.body["url"], strict=True)
        except ValidationError:
            return  # The gateway refuses it by the same rule, and that is being tested.
        case.body["url"] = os.environ["RECEIVER_URL"]
