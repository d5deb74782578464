"""User and Group, with the rules that the API server applies to them."""

import datetime
import regex

_has = lambda value -> bool {
    value not in [None, Undefined]
}

# len counts bytes, and Kubernetes counts characters.
_size = lambda text: str -> int {
    len([c for c in text])
}

_onCalendar = lambda time: str -> bool {
    datetime.validate(time[:10:], "%Y-%m-%d") and regex.match(time[11:19:], r"^([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]$")
}

isNamespace = lambda name: str -> bool {
    len(name) <= 63 and regex.match(name, r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$")
}

schema Metadata:
    name: str
    namespace: str = "roster-users"
    labels?: {str:str}
    annotations?: {str:str}

    check:
        len(name) <= 253, "name: has over 253 characters"
        regex.match(name, r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"), "name: takes lower-case letters and digits, with - and . between them"
        isNamespace(namespace), "namespace: is not a namespace's name"
