"""AWS Signature Version 4, by botocore, with its usual search for credentials."""

import os
from urllib.parse import parse_qsl, quote, urlencode

import botocore.auth
import botocore.awsrequest
import botocore.exceptions
import botocore.session

from restprov.api.auth import Transmit
from restprov.api.call import Call
from restprov.api.reply import Reply
from restprov.api.session import Session
from restprov.http.messages import HttpRequest
from restprov.http.urls import authority_of, target_of
from restprov.mapping.model import Auth
from restprov.values.diagnostics import Diagnostic

_ERRORS = (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError)
_CHANGED_ON_THE_WAY = ("accept-encoding", "user-agent")
_NO_CREDENTIALS = "No AWS credentials could be found"


class SigV4Signer:
    def __init__(self, session: Session, auth: Auth) -> None:
        assert auth.service is not None
        settings, arguments = session.settings, session.settings.arguments
        self._session = session
        self._service = auth.service.render({"provider": arguments})
        self._hidden: object = None
        try:
            aws = botocore.session.Session(profile=arguments["profile"])
            self._region = arguments["region"] or _region(aws) or settings.need("region")
            if arguments["access_key_id"] or arguments["secret_access_key"]:
                keys = settings.need("access_key_id"), settings.need("secret_access_key")
                aws.set_credentials(*keys, arguments["session_token"])
            credentials = aws.get_credentials()
        except _ERRORS as error:
            raise Diagnostic(_NO_CREDENTIALS, str(error)) from None
        if not credentials:
            detail = 'Set "access_key_id" and "secret_access_key" or "profile", or sign in to the AWS CLI.'
            raise Diagnostic(_NO_CREDENTIALS, detail)
        self._credentials = credentials

    def send(self, call: Call, request: HttpRequest, transmit: Transmit) -> Reply:
        try:
            credentials = self._credentials.get_frozen_credentials()  # Renews those that expire.
        except _ERRORS as error:
            raise Diagnostic("The AWS credentials couldn't be renewed", str(error)) from None
        if credentials != self._hidden:
            self._session.secrets.add(credentials.secret_key, credentials.token)
            self._hidden = credentials
        url = _canonical_url(request)
        signable = botocore.awsrequest.AWSRequest(request.method, url, data=request.content)
        unsigned = [pair for pair in request.headers if pair[0].lower() in _CHANGED_ON_THE_WAY]
        for name, value in request.headers:
            if (name, value) not in unsigned:
                signable.headers.add_header(name, value)
        signer = botocore.auth.S3SigV4Auth if self._service == "s3" else botocore.auth.SigV4Auth
        signer(credentials, self._service, self._region).add_auth(signable)
        return transmit(request._replace(url=url, headers=[*unsigned, *signable.headers.items()]))


def _canonical_url(request: HttpRequest) -> str:
    """botocore signs a query as it is spelled, and AWS checks it as spelled in one particular way."""
    path, _, query = target_of(request.url).partition("?")
    pairs = parse_qsl(query, keep_blank_values=True, encoding="latin-1")
    query = urlencode(pairs, quote_via=quote, encoding="latin-1")
    return f"{request.origin[0]}://{authority_of(request.origin)}{path}" + (f"?{query}" if query else "")


def _region(aws: botocore.session.Session) -> str | None:
    # The AWS CLI and Terraform's own provider read AWS_REGION, which botocore doesn't.
    region: str | None = os.environ.get("AWS_REGION") or aws.get_config_variable("region")
    return region
