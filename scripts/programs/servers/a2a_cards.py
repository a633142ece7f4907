"""Agent cards that the A2A SDK signs and serves, and altered copies of them. Argument: PORT.

`/cards/NAME` is a card, `/altered/N/NAME` is that card with its Nth string changed, and `/index` lists them all. Each
card but one has passed the SDK's own verifier.
"""

import json
import logging
import sys
from collections.abc import Iterator
from typing import Any

import uvicorn
from a2a.client.card_resolver import parse_agent_card
from a2a.server.request_handlers.response_helpers import agent_card_to_dict
from a2a.server.routes import create_agent_card_routes
from a2a.types import AgentCard
from a2a.utils.signing import create_agent_card_signer, create_signature_verifier
from cryptography.hazmat.primitives.asymmetric import ec
from google.protobuf.json_format import ParseDict
from jwt.algorithms import ECAlgorithm
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

Card = dict[str, Any]


def interface(version: str, binding: str = "JSONRPC") -> Card:
    return {"url": f"https://agent.test/{binding}/{version}", "protocolBinding": binding, "protocolVersion": version}


def oauth(name: str, **flow: object) -> Card:
    return {"oauth2SecurityScheme": {"flows": {name: flow}, "oauth2MetadataUrl": "https://login.test"}}


SKILL: Card = {"id": "echo", "name": "Écho", "description": "Repeats", "tags": ["demo"]}
PLAIN: Card = {
    "name": "Agent",
    "description": "An agent",
    "version": "1.0.0",
    "supportedInterfaces": [interface("1.0")],
    "capabilities": {"streaming": False},
    "defaultInputModes": ["text/plain"],
    "defaultOutputModes": ["text/plain"],
    "skills": [SKILL],
}
BOTH: Card = {"supportedInterfaces": [interface("1.0"), interface("0.3")]}
BEARER: Card = {
    "securitySchemes": {"bearer": {"httpAuthSecurityScheme": {"scheme": "bearer", "bearerFormat": "JWT"}}},
    "securityRequirements": [{"schemes": {"bearer": {}}}],
}
SCHEMES: Card = {
    "key": {"apiKeySecurityScheme": {"location": "header", "name": "X-Key", "description": "A key"}},
    "oidc": {"openIdConnectSecurityScheme": {"openIdConnectUrl": "https://login.test"}},
    "mtls": {"mtlsSecurityScheme": {}},
    "code": oauth("authorizationCode", authorizationUrl="a", tokenUrl="t", scopes={"read": ""}),
    "client": oauth("clientCredentials", tokenUrl="t", refreshUrl="r"),
    "implicit": oauth("implicit", authorizationUrl="a", scopes={"read": "Reads"}),
    "password": oauth("password", tokenUrl="t"),
}
# The SDK's client reads a scheme from its fields of 0.3, which cannot say these, and so refuses the signature.
NEW_FLOWS: Card = {
    "code": oauth("authorizationCode", authorizationUrl="a", tokenUrl="t", pkceRequired=True),
    "device": oauth("deviceCode", deviceAuthorizationUrl="d", tokenUrl="t"),
}
EXTENSIONS: list[Card] = [{"uri": "urn:a"}, {"uri": "urn:b", "required": True, "params": {"n": 1, "no": None, "l": []}}]
# Each is the plain card with these fields in place of its own.
VARIANTS: dict[str, Card] = {
    "plain": {},
    "both-versions": BOTH,
    "no-version": {"supportedInterfaces": [interface("")]},
    "no-scopes": BEARER,
    "old-no-scopes": BOTH | BEARER,
    "old-only": {"supportedInterfaces": [interface("0.2.5"), interface("0.3.0", "GRPC"), interface("1.0.0-rc")]},
    "old-sparse": BOTH | {"description": "", "defaultInputModes": [], "skills": [{"id": "s"}], "capabilities": {}},
    "old-schemes": BOTH | {"securitySchemes": SCHEMES},
    "old-new-flows": BOTH | {"securitySchemes": NEW_FLOWS},
    "old-skill": BOTH | {"skills": [SKILL | {"securityRequirements": [{"schemes": {"code": {"list": ["read"]}}}]}]},
    "old-extensions": BOTH | {"capabilities": {"extendedAgentCard": True, "extensions": EXTENSIONS}},
    "empty-values": {"iconUrl": "", "provider": {}, "capabilities": {}},
}


def alterations(value: object) -> Iterator[object]:
    """Copies of a JSON value, each with one string changed."""
    if isinstance(value, str):
        yield value + "x"
    elif isinstance(value, list):
        for index, item in enumerate(value):
            for altered in alterations(item):
                yield [*value[:index], altered, *value[index + 1 :]]
    elif isinstance(value, dict):
        for name, member in value.items():
            if name != "signatures":
                for altered in alterations(member):
                    yield value | {name: altered}


def main(port: int) -> None:
    # The SDK warns of each required field that is empty, which is what these cards are for.
    logging.getLogger("a2a").setLevel(logging.ERROR)
    key = ec.generate_private_key(ec.SECP256R1())
    jwk = ECAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": "one"}
    sign = create_agent_card_signer(key, {"alg": "ES256", "kid": "one", "jku": f"http://127.0.0.1:{port}/keys"})
    verify = create_signature_verifier(lambda _kid, _jku: key.public_key(), ["ES256"])

    routes = [Route("/keys", JSONResponse({"keys": [jwk]}))]
    paths = []
    for name, fields in VARIANTS.items():
        card = sign(ParseDict(PLAIN | fields, AgentCard()))
        served = agent_card_to_dict(card)
        if name != "old-new-flows":
            verify(parse_agent_card(json.loads(json.dumps(served))))
        paths.append(f"/cards/{name}")
        routes += create_agent_card_routes(card, card_url=paths[-1])
        for number, altered in enumerate(alterations(served)):
            paths.append(f"/altered/{number}/{name}")
            routes.append(Route(paths[-1], JSONResponse(altered)))
    routes.append(Route("/index", JSONResponse(paths)))
    uvicorn.run(Starlette(routes=routes), host="127.0.0.1", port=port, log_level="warning")


if __name__ == "__main__":
    main(int(sys.argv[1]))
