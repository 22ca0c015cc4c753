"""Each format against the grammar that JSON Schema 2020-12 names for it."""

import pytest

from restprov.mapping.formats import FORMAT_CHECKER, FORMATS

UUID = "2eb8aa08-AA98-11ea-b4aa-73b441d16380"
EXAMPLES = {
    "date": (["2024-02-29"], ["2023-02-29", "20240229", "2024-W01-1"]),
    "date-time": (
        ["2024-01-31t10:00:00.5z", "1998-12-31T23:59:60Z", "1998-12-31T15:59:60.1-08:00"],
        ["2024-01-31T10:00:00", "2024-01-31 10:00:00Z", "1998-12-31T22:59:60Z", "2024-02-30T10:00:00Z"],
    ),
    "duration": (
        ["P1M", "P1Y2M3DT4H5M6S", "PT36H", "P2W", "PT0S"],
        ["1h30m", "90", "P", "PT", "P1DT", "P1Y2W", "P2D1Y", "PT1D", "-P1D", "PT1.5S", "P\u09e8Y"],
    ),
    "email": (
        ["ada@shop.example", "a.b+~@shop", '"a @..b"@shop.example', "a@[127.0.0.1]", "a@[IPv6:::1]"],
        ["ada@", "@shop", "ada", "a b@shop", ".a@shop", "a..b@shop", "a@b@shop", "a@b=c", "a@[1.2.3.400]"],
    ),
    "hostname": (["shop", "1a.shop.example"], ["", "-a.example", "a_b", "a" * 64, "shop.", "\u212a.example"]),
    "ipv4": (["192.0.2.1"], ["192.0.2", "192.0.2.01"]),
    "ipv6": (["::1"], ["::1%eth0", "[::1]"]),
    "json-pointer": (["", "/a~1b/0"], ["a", "/~2"]),
    "regex": (["^a+$"], ["(", "a{99999999999999999999}"]),
    "restprov-duration": (["1h30m", "90", "PT5M"], ["soon", "P1M"]),
    "time": (["10:00:00+01:00", "23:59:60Z"], ["10:00:00", "24:00:00Z", "23:59:60+01:00"]),
    "uri": (["https://shop.example/a?b#c", "urn:a:b"], ["/a", "http://a b", "http://shop/%zz", "a,b:c"]),
    "uri-reference": (["/a", "#b"], ["a b", "\\\\a"]),
    "uuid": ([UUID], [UUID.replace("-", ""), f"{UUID}-", UUID.replace("163", "1_3")]),
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_format_takes_what_its_grammar_does_and_no_more(name):
    good, bad = EXAMPLES[name]
    if name not in ("regex", "json-pointer"):
        bad = [*bad, f"{good[0]}\n"]
    assert [text for text in [*good, *bad, 7] if FORMAT_CHECKER.conforms(text, name)] == [*good, 7]
