"""What every command needs: arguments, wording, settings, files and a SQLite store.

docs/kit.md shows each part. Nothing here is slow to import, so that `--help` is quick.
"""

from dsh_bridge.kit._arguments import (
    LANG,
    Arguments,
    Flag,
    describe_flags,
    first_word,
    is_dash,
    nearest,
    parse_line,
    parse_words,
    peel_flags,
    strip_flags,
    typed_language,
)
from dsh_bridge.kit._encodings import utf8_readline
from dsh_bridge.kit._faults import describe_fault, first_cause
from dsh_bridge.kit._files import (
    CannotWrite,
    Written,
    as_os_error,
    check_folder,
    check_output,
    create_file,
    expand_path,
    file_stem,
    output_folder,
    reason_for,
    with_long_paths,
    write_new,
)
from dsh_bridge.kit._settings import check_settings, setting_at, with_defaults, with_flags
from dsh_bridge.kit._store import Database, error_code, transaction
from dsh_bridge.kit._wording import (
    LANGUAGES,
    Phrase,
    Phrasebook,
    Refusal,
    Translator,
    format_size,
    language_named,
    system_language,
    well_formed,
)

__all__ = [
    "LANG",
    "LANGUAGES",
    "Arguments",
    "CannotWrite",
    "Database",
    "Flag",
    "Phrase",
    "Phrasebook",
    "Refusal",
    "Translator",
    "Written",
    "as_os_error",
    "check_folder",
    "check_output",
    "check_settings",
    "create_file",
    "describe_fault",
    "describe_flags",
    "error_code",
    "expand_path",
    "file_stem",
    "first_cause",
    "first_word",
    "format_size",
    "is_dash",
    "language_named",
    "nearest",
    "output_folder",
    "parse_line",
    "parse_words",
    "peel_flags",
    "reason_for",
    "setting_at",
    "strip_flags",
    "system_language",
    "transaction",
    "typed_language",
    "utf8_readline",
    "well_formed",
    "with_defaults",
    "with_flags",
    "with_long_paths",
    "write_new",
]
