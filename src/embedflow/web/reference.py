"""The page `/api`: each route's fields, from the OpenAPI schema and without its class names."""

from dataclasses import dataclass, field, replace
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from embedflow.web.routes import MOST_REQUEST_BYTES, page
from embedflow.web.uploads import MOST_MEGABYTES

Json = dict[str, Any]
_KINDS = {"string": "text", "boolean": "true or false"}

router = APIRouter()


@dataclass(frozen=True)
class Shape:
    kind: str
    about: str = ""
    fields: dict[str, "Shape"] = field(default_factory=dict)
    is_required: bool = False
    is_input: bool = False


@router.get("/api", include_in_schema=False)
def reference_page(request: Request) -> HTMLResponse:
    schema = request.app.openapi()
    named = schema["components"]["schemas"]
    routes = [
        {
            "method": method.upper(),
            "path": path,
            "about": operation.get("description", ""),
            "takes": replace(_input(operation, named), is_input=True),
            "gives": _shape(
                operation["responses"]["200"]["content"]["application/json"]["schema"], named
            ),
        }
        for path, methods in schema["paths"].items()
        for method, operation in methods.items()
    ]
    limits = {"most_bytes": MOST_REQUEST_BYTES, "most_megabytes": MOST_MEGABYTES}
    return page("api.html", "/api", routes=routes, **limits)


def _input(operation: Json, named: Json) -> Shape:
    for media, body in operation.get("requestBody", {}).get("content", {}).items():
        kind = "JSON" if media == "application/json" else "a multipart form"
        return replace(_shape(body["schema"], named), kind=kind)
    fields = {
        each["name"]: replace(_shape(each["schema"], named), is_required=each["required"])
        for each in operation.get("parameters", [])
    }
    return Shape("parameters", fields=fields)


def _shape(item: Json, named: Json) -> Shape:
    if "$ref" in item:
        shape = _shape(named[item["$ref"].rpartition("/")[2]], named)
    elif "anyOf" in item:
        choices = [_shape(choice, named) for choice in item["anyOf"]]
        shape = replace(choices[0], kind=" or ".join(choice.kind for choice in choices))
    elif item.get("type") == "array":
        each = _shape(item.get("items", {}), named)
        shape = replace(each, kind=f"list of {each.kind}")
    else:
        fields = {
            name: replace(_shape(own, named), is_required=name in item.get("required", ()))
            for name, own in item.get("properties", {}).items()
        }
        kind = "file" if "contentMediaType" in item else item.get("type", "anything")
        shape = Shape(" or ".join(item.get("enum", [])) or _KINDS.get(kind, kind), fields=fields)
    return replace(shape, about=item.get("description", shape.about))
