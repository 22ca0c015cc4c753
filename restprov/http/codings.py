"""Content codings (RFC 9110, 8.4): which a request may ask for, and how a reply is unpacked.

httpx's decoders unpack without bound and take a cut stream for whole, so the codecs are called directly.
Each is imported at its first use.
"""

import io
import sys
from collections.abc import Callable, Iterator

from restprov.http.messages import NoReply

_PIECE_BYTES = 2**18
# A reply that unpacks to more than this is measured to its end before any more of it is kept.
_UNMEASURED_BYTES = 2**24
_MOST_LAYERS = 4
# Other names in Content-Encoding are passed over, since some servers put a charset there.
_UNSUPPORTED = ("aes128gcm", "compress", "dcb", "dcz", "exi", "pack200-gzip", "x-compress")
_DAMAGED = "the reply's compression is damaged"

Decoder = Callable[[bytes], Iterator[bytes]]


def _gzip(content: bytes) -> Iterator[bytes]:
    import gzip
    import zlib

    return _pieces(gzip.GzipFile(fileobj=io.BytesIO(content)), zlib.error)


def _zstd(content: bytes) -> Iterator[bytes]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    return _pieces(zstd.ZstdFile(io.BytesIO(content)), zstd.ZstdError)


def _pieces(file: io.BufferedIOBase, damage: type[Exception]) -> Iterator[bytes]:
    try:
        while piece := file.read(_PIECE_BYTES):
            yield piece
    except (OSError, EOFError, damage):
        raise NoReply(_DAMAGED, sent=True) from None


def _deflate(content: bytes) -> Iterator[bytes]:
    import zlib

    # Some servers leave off the zlib wrapper, whose header names method 8 and is a multiple of 31.
    is_wrapped = content[0] & 0x0F == 8 and int.from_bytes(content[:2]) % 31 == 0
    stream, source = (
        zlib.decompressobj(zlib.MAX_WBITS if is_wrapped else -zlib.MAX_WBITS),
        io.BytesIO(content),
    )
    try:
        while not stream.eof:
            given = stream.unconsumed_tail or source.read(_PIECE_BYTES)
            yield (piece := stream.decompress(given, _PIECE_BYTES))
            if not (given or piece or stream.eof):
                raise EOFError
    except (EOFError, zlib.error):
        raise NoReply(_DAMAGED, sent=True) from None


def _brotli(content: bytes) -> Iterator[bytes]:
    import brotli

    stream = brotli.Decompressor()
    try:
        yield stream.process(content, output_buffer_limit=_PIECE_BYTES)
        while not stream.is_finished():
            yield (piece := stream.process(b"", output_buffer_limit=_PIECE_BYTES))
            if not (piece or stream.is_finished()):
                raise EOFError
    except (EOFError, brotli.error):
        raise NoReply(_DAMAGED, sent=True) from None


_DECODERS: dict[str, Decoder] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _zstd,
}


def acceptable(accept_encoding: str) -> str:
    """Drop the codings that can't be unpacked from the header, so that no write's reply is lost to one."""
    offers = (offer.strip() for offer in accept_encoding.split(","))
    known = (*_DECODERS, "identity")
    return ", ".join(o for o in offers if o.partition(";")[0].strip().lower() in known) or "identity"


def decompressed(content: bytes, content_encoding: str, check_size: Callable[[int], None]) -> bytes:
    """Undo each coding, the last first. Raises NoReply, as `check_size` does for a size past the limit."""
    names = [name.strip() for name in content_encoding.lower().split(",")]
    decoders = [_DECODERS[name] for name in reversed(names) if name in _DECODERS]
    if content and (len(decoders) > _MOST_LAYERS or any(name in _UNSUPPORTED for name in names)):
        raise NoReply("the reply is compressed in a way that wasn't asked for", sent=True, transient=False)
    for decoder in decoders:
        content = content and _measured(decoder, content, check_size)
    return content


def _measured(decoder: Decoder, content: bytes, check_size: Callable[[int], None]) -> bytes:
    kept, size = [], 0
    for piece in decoder(content):
        check_size(size := size + len(piece))
        if size <= _UNMEASURED_BYTES:
            kept.append(piece)
    return b"".join(kept if size <= _UNMEASURED_BYTES else decoder(content))
