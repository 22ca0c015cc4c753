"""AWS Signature Version 4, by botocore, with its usual search for credentials."""

import os

import botocore.auth
import botocore.awsrequest
import botocore.exceptions
import botocore.session
import httpx

from restprov.mapping.model import Auth
from restprov.rest.auth import Flow
from restprov.rest.call import Call
from restprov.rest.session import Session
from restprov.values.diagnostics import Problem

_ERRORS = (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError)
_SIGNED_ELSEWHERE = ("accept-encoding", "content-length", "user-agent")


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
            self._credentials = aws.get_credentials() or settings.need("access_key_id")
        except _ERRORS as error:
            raise Problem("No AWS credentials could be found", str(error)) from None

    def flow(self, call: Call, request: httpx.Request) -> Flow:
        try:
            credentials = self._credentials.get_frozen_credentials()  # Renews those that expire.
        except _ERRORS as error:
            raise Problem("The AWS credentials couldn't be renewed", str(error)) from None
        if credentials != self._hidden:
            self._hidden = credentials
            self._session.secrets.add(credentials.secret_key, credentials.token)
        headers = {name: value for name, value in request.headers.items() if name not in _SIGNED_ELSEWHERE}
        signable = botocore.awsrequest.AWSRequest(request.method, str(request.url), headers, request.content)
        signer = botocore.auth.S3SigV4Auth if self._service == "s3" else botocore.auth.SigV4Auth
        signer(credentials, self._service, self._region).add_auth(signable)
        request.headers.update(dict(signable.headers.items()))
        yield request


def _region(aws: botocore.session.Session) -> str | None:
    # The AWS CLI and Terraform's own provider read AWS_REGION, which botocore doesn't.
    region: str | None = os.environ.get("AWS_REGION") or aws.get_config_variable("region")
    return region
