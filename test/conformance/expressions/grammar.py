# SPDX-License-Identifier: Apache-2.0
"""Random CEL expressions over a typed `self`, and over Kubernetes' libraries."""

import random
import re
from typing import Any

from harness import Json

TEXT = {"type": "string", "maxLength": 60}
NUMBER = {"type": "integer"}
ITEM = {"type": "object", "required": ["name"], "properties": {"name": TEXT, "n": NUMBER}}
SHORT_LIST = {"type": "array", "maxItems": 8}
BY_NAME = {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]}
# The fields of `self`: each one's schema and value. One whose value is None is absent.
FIELDS: dict[str, tuple[Json, Any]] = {
    "i": (NUMBER, 7),
    "d": ({"type": "number"}, 2),
    "b": ({"type": "boolean"}, True),
    "s": (TEXT, "Ab,c é"),
    "long": ({"type": "string"}, "a,b"),
    "namespace": (TEXT, "kept"),
    "a-b": (NUMBER, 3),
    "absent": (TEXT, None),
    "either": ({"x-kubernetes-int-or-string": True}, "25%"),
    "raw": ({**TEXT, "format": "byte"}, "YWI="),
    "at": ({**TEXT, "format": "date-time"}, "2024-02-29T23:30:00+02:00"),
    "span": ({**TEXT, "format": "duration"}, "90m"),
    "l": ({**SHORT_LIST, "items": NUMBER}, [3, 1, 3]),
    "ls": ({**SHORT_LIST, "items": TEXT}, ["b", "a"]),
    "many": ({"type": "array", "items": {"type": "string"}}, ["a"]),
    "set": ({**SHORT_LIST, "items": NUMBER, "x-kubernetes-list-type": "set"}, [2, 1]),
    "items": ({**SHORT_LIST, "items": ITEM, **BY_NAME}, [{"name": "a", "n": 1}, {"name": "b"}]),
    "m": ({"type": "object", "maxProperties": 8, "additionalProperties": NUMBER}, {"a": 1}),
    "o": (ITEM, None),
}
# The expressions of each type, with semicolons between. <TYPE> is a hole for another.
LEAVES = {
    "int": "0; 1; 2; -1; 5; 9223372036854775807; self.i; self.a__dash__b",
    "dbl": "0.5; -2.0; 1e3; self.d",
    "str": """'a'; ''; ','; '12'; ' Ab '; 'a.b-c'; self.s; self.long; self.absent;
        self.__namespace__""",
    "bool": """true; false; self.b; has(self.absent); has(self.o); has(self.m.a);
        self.set == [1, 2]; self.l == [1, 3, 3]; type(self.either) == string; self.either == 25;
        self.items[0] == self.items[1]""",
    "ints": "[1, 2]; [0]; self.l; self.set",
    "strs": "['a', 'b']; self.ls; self.many",
    "regex": "'^[a-z]+$'; '[0-9]+'; '(?i)ab'; '.'; '('; self.s",
    "time": "self.at; timestamp('2020-01-01T00:00:00Z')",
    "span": "self.span; duration('1h30s'); duration('-1.5s')",
    "qty": "quantity('1Gi'); quantity('500m'); quantity('0.5'); quantity('2e3')",
    "url": """url('https://example.com:8443/a b?x=1'); url('/only/path');
        url('https://[2001:db8::1]/')""",
    "addr": """'192.0.2.7'; '192.0.2.07'; '127.0.0.1'; '2001:DB8::1'; '::ffff:192.0.2.7';
        '192.0.2.9/24'; '2001:db8::/32'""",
    "ip": "ip('192.0.2.7'); ip('::1')",
    "cidr": "cidr('192.0.2.0/24'); cidr('192.0.2.130/25')",
    "ver": "semver('1.2.3'); semver('1.2.3-rc.1'); semver('v1.10', true)",
}
FORMS = {
    "int": """(<int> + <int>); (<int> - <int>); (<int> * <int>); (<int> / <int>); (<int> % <int>);
        size(<str>); <ints>.size(); size(self.raw); <ints>[<int>]; self.m[<str>];
        self.m[?<str>].orValue(<int>); self.?o.n.orValue(<int>); int(<str>); int(<dbl>);
        int(<time>); <ints>.sum(); <ints>.min(); <ints>.max(); <ints>.indexOf(<int>);
        <ints>.lastIndexOf(<int>); <str>.indexOf(<str>); <str>.lastIndexOf(<str>);
        (<bool> ? <int> : <int>); <qty>.asInteger(); <qty>.sign(); <qty>.compareTo(<qty>);
        <time>.getHours(); <time>.getDayOfWeek('Europe/Paris'); <time>.getMonth();
        <span>.getMinutes(); <ip>.family(); <cidr>.prefixLength(); <ver>.major();
        <ver>.compareTo(<ver>); self.items.filter(x, has(x.n)).size(); self.items[<int>].n""",
    "dbl": """(<dbl> * <dbl>); (<dbl> / <dbl>); double(<int>); double(<str>);
        <qty>.asApproximateFloat()""",
    "str": """(<str> + <str>); string(<int>); string(<dbl>); string(<time>); string(<span>);
        string(self.raw); <str>.lowerAscii(); <str>.upperAscii(); <str>.trim(); <str>.charAt(<int>);
        <str>.substring(<int>); <str>.substring(<int>, <int>); <str>.replace(<str>, <str>);
        <str>.find(<regex>); <strs>.join(<str>); <strs>[<int>]; <strs>.min(); strings.quote(<str>);
        self.?absent.orValue(<str>); '%d:%s'.format([<int>, <str>]); <url>.getHost();
        <url>.getHostname(); <url>.getPort(); <url>.getScheme(); <url>.getEscapedPath();
        string(<ip>); string(<cidr>.masked()); (<bool> ? <str> : <str>); string(self.either)""",
    "bool": """(<bool> && <bool>); (<bool> || <bool>); !(<bool>); (<int> < <int>); (<int> <= <dbl>);
        (<str> < <str>); (<str> == <str>); (<ints> == <ints>); (<int> in <ints>); (<str> in self.m);
        <str>.contains(<str>); <str>.startsWith(<str>); <str>.endsWith(<str>);
        <str>.matches(<regex>); <ints>.all(x, x > <int>); <ints>.exists(x, <int> / x == 1);
        <strs>.exists_one(x, x == <str>); <strs>.all(x, <strs>.exists(y, x.contains(y)));
        <ints>.all(k, v, k < v); self.m.exists(k, v, v == <int>); <ints>.isSorted();
        sets.contains(<ints>, <ints>); sets.intersects(<ints>, <ints>);
        sets.equivalent(<ints>, <ints>); isQuantity(<str>); <qty>.isGreaterThan(<qty>);
        (<qty> == <qty>); <qty>.isInteger(); (<time> < <time>); (<span> > <span>); isURL(<str>);
        isIP(<addr>); isCIDR(<addr>); ip.isCanonical(<addr>); <ip>.isLoopback();
        <ip>.isGlobalUnicast(); <cidr>.containsIP(<ip>); <cidr>.containsCIDR(<cidr>);
        isSemver(<str>, true); <ver>.isLessThan(<ver>);
        format.dns1123Label().validate(<str>).hasValue();
        format.qualifiedName().validate(<str>).hasValue();
        format.named('uuid').value().validate(<str>).hasValue();
        optional.ofNonZeroValue(<str>).hasValue(); self.?s.optMap(x, x == <str>).orValue(false)""",
    "ints": """[<int>, <int>]; (<ints> + <ints>); <ints>.map(x, x * <int>);
        <ints>.filter(x, x > <int>); <strs>.map(x, size(x)); <ints>.transformList(k, v, k + v);
        <ints>.sort(); <ints>.distinct(); <ints>.reverse(); <ints>.slice(<int>, <int>);
        [<ints>, <ints>].flatten(); lists.range(3)""",
    "strs": """[<str>]; <str>.split(<str>); <str>.split(<str>, <int>); <str>.findAll(<regex>);
        self.items.map(x, x.name); self.m.map(k, k)""",
    "time": "(<time> + <span>); (<time> - <span>); timestamp(<int>)",
    "span": "(<span> + <span>); (<time> - <time>); duration(<str>)",
    "qty": "<qty>.add(<qty>); <qty>.sub(<int>); quantity(<str>)",
    "url": "url(<str>)",
    "ip": "ip(<addr>); <cidr>.ip()",
    "cidr": "cidr(<addr>)",
    "ver": "semver(<str>)",
}
RESULT_TYPES = ["bool", "bool", "bool", "int", "int", "str", "str", "ints", "strs"]


def of_type(rng: random.Random, name: str, depth: int) -> str:
    if rng.random() < 0.01:
        name = rng.choice(list(LEAVES))  # Work for the type checker.
    choices = FORMS[name] if depth > 0 and name in FORMS else LEAVES[name]
    form = rng.choice(re.split(r";\s+", choices))
    return re.sub(r"<(\w+)>", lambda m: of_type(rng, m[1], depth - rng.choice([1, 1, 2])), form)


def random_expression(rng: random.Random) -> str:
    return of_type(rng, rng.choice(RESULT_TYPES), rng.randint(1, 3))
