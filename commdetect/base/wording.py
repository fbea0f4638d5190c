"""Small pieces of messages."""


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def option(name: str, value: str | bool | None) -> str:
    """Spell an option for both Python and the command line.

    >>> option("decimal", ","), option("header", False)
    ("decimal=',' (--decimal ,)", 'header=False (--no-header)')
    """
    if isinstance(value, bool):
        return f"{name}={value} (--{'' if value else 'no-'}{name})"
    typed = "none" if value is None else repr(value) if " " in value else value
    return f"{name}={value!r} (--{name.replace('_', '-')} {typed})"


def quoted(text: str, most: int = 60) -> str:
    """Quote the user's text for a message, cut to a readable length."""
    return repr(text if len(text) <= most else text[: most - 3] + "...")
