"""Chooses the credentials for each type of a mapping's `auth`, and fills them from the provider block."""

from restprov.api.session import Session
from restprov.api.tokens import MappedLogin, StoredToken, TokenSource
from restprov.http.auth.signer import BasicSigner, Signer
from restprov.mapping.model import Auth

# A signer that lasts, or the source of a token that may need renewing.
Credentials = Signer | TokenSource


def credentials_for(session: Session, auth: Auth | None) -> Credentials:
    """Return the session's credentials for this auth. Requests that write the same auth share them."""
    if auth is None or auth.type == "none":
        return Signer()
    return session.shared(("credentials", auth.text), lambda: _make(session, auth))


def _make(session: Session, auth: Auth) -> Credentials:
    """hashlib, oauthlib and botocore are slow to import, so each is loaded only by the type that needs it."""
    match auth.type:
        case "basic":
            return BasicSigner(*_user_and_password(session), session.secrets)
        case "digest":
            from restprov.http.auth.digest import DigestSigner

            return DigestSigner(*_user_and_password(session))
        case "aws_sigv4":
            return _sigv4(session, auth)
        case "oauth2":
            from restprov.api.oauth2 import OAuth2Login

            return OAuth2Login(session, auth)
        case "login":
            return MappedLogin(session, auth)
        case _:
            return StoredToken(session, auth)


def _user_and_password(session: Session) -> tuple[str, str]:
    username = session.settings.need("username")
    # Some APIs take a key as the user's name, with a password that is empty on purpose.
    if session.settings.arguments["password"] == "":
        session.secrets.add(username)
        return username, ""
    return username, session.settings.need("password")


def _sigv4(session: Session, auth: Auth) -> Signer:
    from restprov.http.auth.sigv4 import AwsProfile, SigV4Signer

    assert auth.service is not None
    settings, arguments = session.settings, session.settings.arguments
    service = auth.service.render({"provider": arguments})
    profile = AwsProfile(arguments["profile"])
    region = arguments["region"] or profile.region() or settings.need("region")
    if arguments["access_key_id"] or arguments["secret_access_key"]:
        keys = settings.need("access_key_id"), settings.need("secret_access_key")
        profile.use_keys(*keys, arguments["session_token"])
    return SigV4Signer(service, region, profile, session.secrets)
