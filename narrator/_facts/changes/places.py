"""What a path says of a file: that it is built, scratch, a test, or a setting of the machine."""

from collections.abc import Sequence
from functools import lru_cache

from narrator._facts.checks.scopes import is_temporary
from narrator._facts.paths import from_workspace, is_within, resolve
from narrator._facts.seeking import lazy

_BUILT = lazy(
    r"""(?ix) (?:\A|/) (?: dist | build | target | out | obj | bin/(?:Debug|Release) | _build
      | coverage | htmlcov | test-results | playwright-report | [^/]*\.egg-info
      | \.(?:next|nuxt|turbo|vite|svelte-kit|parcel-cache|gradle|cache|coverage) ) (?:/|\Z)
    | \.(?: py[co] | o | obj | class | exe | dll | so | pdb | log | pid | tsbuildinfo | out ) \Z"""
)
_FOREIGN = lazy(
    r"""(?ix) (?:\A|/) (?: node_modules | site-packages | \.?venv | __pycache__ | \.DS_Store
      | \.(?:pytest|mypy|ruff)_cache | \.tox | \.pnpm-store | \.git(?!/hooks/) ) (?:/|\Z)"""
)
_SCRATCH = lazy(
    r"(?i)(?:\A|[/_.-])(?:te?mp|scratch|debug|probe|repro|bak|backup|orig|rej)\d*(?:[/_.-]|\Z)"
)
_TEST = lazy(
    r"(?:\A|/)(?:tests?|__tests__|spec|e2e)/|(?:\A|/)test[_-][^/]*\Z"
    r"|(?:[._-](?:test|spec)s?|Tests?)\.\w+\Z"
)
_SETTINGS = lazy(
    r"""(?ix) (?: ~ | (?:[a-z]:)?/(?:home|Users)/[^/]+ | /root )
      / (?: \.\w | AppData/ | Library/ | bin/ | Documents/(?:Windows)?PowerShell/ )
    | (?:/private)?/(?:etc|usr|Library)/ | [a-z]:/(?:Windows|ProgramData|Program\ Files)"""
)
# What agents keep for themselves, and what any program may make again.
_HOUSEKEEPING = lazy(
    r"(?i)/\.\w+/(?:plans|todos|projects/[^/]+/memory|memories|worktrees|tmp)/|/\.?caches?(?:/|\Z)"
)


class Workspace:
    def __init__(self, cwd: str) -> None:
        self._cwd, self.root = cwd, resolve("", cwd)

    def holds(self, path: str) -> bool:
        """A session with no workspace holds all but the machine's own folders."""
        if not self._cwd:
            return not (is_temporary(path) or is_setting(path))
        return is_within(path, self.root)

    def relative(self, path: str) -> str:
        return "." if path == self.root else from_workspace(path, self._cwd)

    def is_output(self, path: str, names: Sequence[str] = ()) -> bool:
        """Whether it is built or a dependency, or all files of these names in it would be."""
        inner = self.relative(path)
        paths = [f"{inner}/{name}" for name in names] or [inner]
        return all(is_built(each) or is_foreign(each) for each in paths)


def is_built(path: str) -> bool:
    return bool(_BUILT.search(path))


def is_foreign(path: str) -> bool:
    """In a folder of dependencies or caches, or in git's own."""
    return bool(_FOREIGN.search(path))


def is_scratch(path: str) -> bool:
    return bool(_SCRATCH.search(path))


@lru_cache(maxsize=1024)
def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def is_setting(path: str) -> bool:
    return bool(_SETTINGS.match(path)) and not is_housekeeping(path)


def is_housekeeping(path: str) -> bool:
    return bool(_HOUSEKEEPING.search(path))
