"""What a path says of a file: that it is built, scratch, a test, or a setting of the machine."""

import re

_BUILT = re.compile(
    r"""(?ix) (?:\A|/) (?: dist | build | target | out | obj | bin/(?:Debug|Release) | _build
      | coverage | htmlcov | test-results | playwright-report | [^/]*\.egg-info
      | \.(?:next|nuxt|turbo|vite|svelte-kit|parcel-cache|gradle|cache|coverage) ) (?:/|\Z)
    | \.(?: py[co] | o | obj | class | exe | dll | so | pdb | log | pid | tsbuildinfo | out ) \Z"""
)
_FOREIGN = re.compile(
    r"""(?ix) (?:\A|/) (?: node_modules | site-packages | \.?venv | __pycache__ | \.DS_Store
      | \.(?:pytest|mypy|ruff)_cache | \.tox | \.pnpm-store | \.git(?!/hooks/) ) (?:/|\Z)"""
)
_SCRATCH = re.compile(
    r"(?i)(?:\A|[/_.-])(?:te?mp|scratch|debug|probe|repro|bak|backup|orig|rej)\d*(?:[/_.-]|\Z)"
)
_TEST = re.compile(
    r"(?:\A|/)(?:tests?|__tests__|spec|e2e)/|(?:\A|/)test[_-][^/]*\Z"
    r"|(?:[._-](?:test|spec)s?|Tests?)\.\w+\Z"
)
_SETTINGS = re.compile(
    r"""(?ix) (?: ~ | (?:[a-z]:)?/(?:home|Users)/[^/]+ | /root )
      / (?: \.\w | AppData/ | Library/ | bin/ | Documents/(?:Windows)?PowerShell/ )
    | (?:/private)?/(?:etc|usr|Library)/ | [a-z]:/(?:Windows|ProgramData|Program\ Files)"""
)
# What agents keep for themselves, and what any program may make again.
_HOUSEKEEPING = re.compile(
    r"(?i)/\.\w+/(?:plans|todos|projects/[^/]+/memory|memories|worktrees|tmp)/|/\.?caches?(?:/|\Z)"
)


def is_built(path: str) -> bool:
    return bool(_BUILT.search(path))


def is_foreign(path: str) -> bool:
    """In a folder of dependencies or caches, or in git's own."""
    return bool(_FOREIGN.search(path))


def is_scratch(path: str) -> bool:
    return bool(_SCRATCH.search(path))


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def is_setting(path: str) -> bool:
    return bool(_SETTINGS.match(path)) and not is_housekeeping(path)


def is_housekeeping(path: str) -> bool:
    return bool(_HOUSEKEEPING.search(path))
