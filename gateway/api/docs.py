"""The OpenAPI document, and Swagger UI to read it with. They need no key, and no other host."""

import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from flask import Blueprint, Response, send_from_directory

from gateway.api import openapi
from gateway.api.operations import Section

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Varco API</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="docs/swagger-ui.css">
<div id="docs"></div>
<script src="docs/swagger-ui-bundle.js"></script>
<script src="docs/start.js"></script>
</html>
"""
_START = 'SwaggerUIBundle({url: "openapi.json", dom_id: "#docs", deepLinking: true});\n'
_POLICY = (
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "frame-ancestors 'none'"
)


def docs_routes(sections: Sequence[Section]) -> Blueprint:
    routes = Blueprint("docs", __name__)

    @cache
    def text() -> str:
        return json.dumps(openapi.document(sections))

    @routes.get("/openapi.json")
    def document() -> Response:
        return Response(text(), content_type="application/json")

    @routes.get("/docs")
    def page() -> Response:
        return Response(_PAGE, headers={"Content-Security-Policy": _POLICY})

    @routes.get("/docs/start.js")
    def start() -> Response:
        return Response(_START, mimetype="text/javascript")

    @routes.get("/docs/<any('swagger-ui.css', 'swagger-ui-bundle.js'):name>")
    def asset(name: str) -> Response:
        return send_from_directory(str(files("flask_swagger_ui") / "dist"), name)

    return routes
