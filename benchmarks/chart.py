"""Draws ratios to the peer as bars, in SVG."""

from html import escape

_LABELS, _SCALE, _LINE = 390, 130, 26


def draw(rows):
    width, height = _LABELS + int(_SCALE * max(1, *(row.ratio for row in rows))) + 70, _LINE * (len(rows) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"',
        ' font-family="sans-serif" font-size="13">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        f'<line x1="{_LABELS + _SCALE}" x2="{_LABELS + _SCALE}" y1="22" y2="{height - 12}" stroke="#888"/>',
        f'<text x="{_LABELS + _SCALE}" y="16" text-anchor="middle">restapi 3.0.0 = 1</text>',
    ]
    for index, row in enumerate(rows):
        top, length = _LINE * (index + 1) + 6, round(row.ratio * _SCALE)
        colour = "#2a7f62" if row.ratio <= 1 else "#b5651d"
        parts += [
            f'<text x="{_LABELS - 8}" y="{top + 13}" text-anchor="end">{escape(row.work)}</text>',
            f'<rect x="{_LABELS}" y="{top}" width="{length}" height="18" fill="{colour}"/>',
            f'<text x="{_LABELS + length + 6}" y="{top + 13}">{row.ratio:.2f}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
