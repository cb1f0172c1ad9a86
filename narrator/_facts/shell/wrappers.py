"""Programs that only run another one, and how to find that one in their arguments."""

import base64
import re
from functools import lru_cache
from typing import NamedTuple

from narrator._facts.seeking import lazy
from narrator._facts.shell.program import Unknown, is_known


class _Wrapper(NamedTuple):
    valued: str = ""  # options that take the next word
    moving: str = ""  # options whose value is the directory to run in
    skips: int = 0  # words before the program, such as a duration or a container's name
    remote: bool = False


_CONTAINER = _Wrapper(
    "-e --env --env-file -w --workdir -u --user -v --volume --entrypoint -p --publish --name "
    "--network --platform --mount --gpus -m --memory --cpus --add-host -f --file --profile",
    skips=1,
    remote=True,
)
_UV = (
    "--with --with-requirements --with-editable --from --python -p --extra --group --project "
    "--package --env-file --index --only-group"
)
_PLAIN = (
    "exec, nohup, setsid, builtin, command, caffeinate, winpty, call, unbuffer, xvfb-run, "
    "cross-env, corepack, bundle exec, poetry run, pipenv run, pdm run, hatch run, pipx run, "
    "rye run, pixi run, yarn exec, yarn dlx, rtk, rtk proxy"
)
_WRAPPERS = {
    **dict.fromkeys(_PLAIN.split(", "), _Wrapper()),
    **dict.fromkeys(["sudo", "doas", "gsudo"], _Wrapper("-u -g -p --user")),
    **dict.fromkeys(["timeout", "gtimeout"], _Wrapper("-k -s --signal --kill-after", skips=1)),
    **dict.fromkeys(
        ["npx", "bunx", "bun x", "pnpx", "npm exec", "pnpm exec", "pnpm dlx"],
        _Wrapper("-p --package --filter -F -w --workspace", "-C --dir --prefix"),
    ),
    **dict.fromkeys(["uv run", "uvx", "uv tool run"], _Wrapper(_UV, "--directory")),
    **dict.fromkeys(["conda run", "mamba run", "micromamba run"], _Wrapper("-n -p --name")),
    **dict.fromkeys(["docker exec", "docker run", "podman exec", "podman run"], _CONTAINER),
    **dict.fromkeys(["docker compose exec", "docker compose run"], _CONTAINER),
    **dict.fromkeys(["docker-compose exec", "docker-compose run"], _CONTAINER),
    "kubectl exec": _Wrapper("-n --namespace -c --container --context", skips=1, remote=True),
    "ssh": _Wrapper("-i -p -o -l -F -J -L -R -D -S -E -b -c", skips=1, remote=True),
    "sshpass": _Wrapper("-p -f"),
    "wsl": _Wrapper("-d --distribution -u --user", "--cd"),
    "env": _Wrapper("-u --unset", "-C --chdir"),
    "time": _Wrapper("-f -o"),
    "nice": _Wrapper("-n"),
    "stdbuf": _Wrapper("-o -e -i"),
    "flock": _Wrapper("-w", skips=1),
    "xargs": _Wrapper("-n -P -I -L -d -a -s -E"),
    "dotenv": _Wrapper("-e -f"),
    "direnv exec": _Wrapper(skips=1),
    "mise exec": _Wrapper(),
    "mise x": _Wrapper(),
    "coverage run": _Wrapper("--source --rcfile --include --omit"),
}
_FIRST_WORDS = {name.split()[0] for name in _WRAPPERS} | {"python"}
# Options that come before a subcommand and take a value, as in `pnpm -C web exec`.
_LEADING = "-f --file -p --profile --env-file --filter -F -C --dir --directory --project -n"
_ASSIGNMENT = lazy(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_PYTHON = lazy(r"(?:pythonw?|pypy)[\d.]*|py")
_SUFFIX = lazy(r"\.(?:exe|cmd|com)\Z|(?<=.)@.*")
_MAX_WRAPPERS = 8


class Launch(NamedTuple):
    """What is left when the wrappers are peeled off."""

    name: str
    words: list[str]
    wrappers: tuple[str, ...]
    environment: dict[str, str]
    directory: str  # where a wrapper moves it, if one does
    remote: bool


@lru_cache(maxsize=256, typed=True)
def bare_name(word: str) -> str:
    name = _SUFFIX.sub("", word.replace("\\", "/").rpartition("/")[2].lower())
    if not is_known(word) and re.search(r"python|\bpy\b", name):  # such as $PYTHON
        return "python"
    return "python" if _PYTHON.fullmatch(name) else name


def peel(words: list[str]) -> Launch:
    launch = Launch(bare_name(words[0]) if words else "", words, (), {}, "", False)
    while launch.name in _FIRST_WORDS and len(launch.wrappers) < _MAX_WRAPPERS:
        if not (inner := _module(launch) if launch.name == "python" else _wrapped(launch)):
            break
        launch = inner
    return launch


def _module(launch: Launch) -> Launch | None:
    for index, word in enumerate(launch.words[1:-1], 1):
        if word == "-m":
            words, wrappers = launch.words[index + 1 :], (*launch.wrappers, "python -m")
            return launch._replace(name=words[0].lower(), words=words, wrappers=wrappers)
        if word == "-c" or not (word.startswith("-") or launch.words[index - 1] in ("-X", "-W")):
            break
    return None


def _wrapped(launch: Launch) -> Launch | None:
    name, words, options = launch.name, launch.words[1:], dict[str, str]()
    while words and (name not in _WRAPPERS or f"{name} {words[0]}" in _WRAPPERS):
        words = _after_options(words, _LEADING, options)
        if not words or name.count(" ") == 2:
            return None
        name, words = f"{name} {words[0]}", words[1:]
    if not (wrapper := _WRAPPERS.get(name)):
        return None
    if name.startswith("mise") and "--" in words:  # after the tools' versions
        words = words[words.index("--") :]
    valued = f"{wrapper.valued} {wrapper.moving}"
    words = _after_options(_after_options(words, valued, options)[wrapper.skips :], "", options)
    environment = dict(launch.environment)
    while words and (assignment := _ASSIGNMENT.fullmatch(words[0])):
        environment[assignment[1]], words = assignment[2], words[1:]
    if (name == "command" and options) or not (words or name == "ssh"):
        return None  # `command -v` only looks a name up
    if name == "xargs":
        mark = options.get("-I") or next((o[2:] for o in options if o.startswith("-I")), "")
        marked = [Unknown(word.replace(mark, "$1")) if mark in word else word for word in words]
        words = marked if mark else [*words, Unknown("$@")]
    elif name == "ssh":  # which gives its words to a shell
        words = ["sh", "-c", " ".join(words)] if words else ["sh"]
    move = next((options[option] for option in wrapper.moving.split() if option in options), "")
    wrappers, remote = (*launch.wrappers, name), launch.remote or wrapper.remote
    return Launch(
        bare_name(words[0]), words, wrappers, environment, move or launch.directory, remote
    )


def _after_options(words: list[str], valued: str, options: dict[str, str]) -> list[str]:
    index = 0
    while index < len(words) and (word := words[index]).startswith("-"):
        option, _, value = word.partition("=")
        if word in valued.split() and index + 1 < len(words):
            value = words[index := index + 1]
        options[option] = value
        index += 1
    return words[index:]


class InnerScript(NamedTuple):
    text: str
    powershell: bool = False
    options: tuple[str, ...] = ()  # as `set` takes them


def script_of(name: str, arguments: list[str], stdin: str | None) -> InnerScript | None:
    """The commands that a shell is given to run."""
    if name in ("bash", "sh", "zsh", "dash", "ash"):
        return _for_bash(arguments, stdin)
    if name in ("powershell", "pwsh"):
        return _for_powershell(arguments, stdin)
    if name in ("eval", "invoke-expression") and arguments and all(map(is_known, arguments)):
        return InnerScript(" ".join(arguments), powershell=name != "eval")
    if name == "cmd":
        start = next((i for i, word in enumerate(arguments) if word.lower() in ("/c", "//c")), None)
        if start is not None and (words := arguments[start + 1 :]):
            quoted = (f'"{word}"' if " " in word else word for word in words)
            return InnerScript(_as_bash(" ".join(quoted) if words[1:] else words[0]))
    return None


def _for_bash(arguments: list[str], stdin: str | None) -> InnerScript | None:
    for index, word in enumerate(arguments):
        if re.fullmatch(r"-[a-z]*c[a-z]*", word) and arguments[index + 1 :]:
            return InnerScript(arguments[index + 1], options=tuple(arguments[: index + 1]))
        if not word.startswith("-") and word != "pipefail":
            return None
    return InnerScript(stdin, options=tuple(arguments)) if stdin else None


def _for_powershell(arguments: list[str], stdin: str | None) -> InnerScript | None:
    for index, word in enumerate(map(str.lower, arguments)):
        rest = arguments[index + 1 :]
        if word[1:] and "-command".startswith(word) and rest:
            return InnerScript((stdin or "") if rest == ["-"] else " ".join(rest), powershell=True)
        if word[1:] and "-encodedcommand".startswith(word) and rest:
            try:
                return InnerScript(base64.b64decode(rest[0]).decode("utf-16-le"), powershell=True)
            except ValueError:
                return None
    return None


def _as_bash(line: str) -> str:
    """cmd joins and redirects as bash does, but for `&`, and has other marks."""
    line = re.sub(r"(?<![&>])&(?!&)", ";", line.replace("\\", "\\\\"))
    line = re.sub(r"(?i)%errorlevel%", "${errorlevel}", line)  # expanded before anything runs
    return re.sub(r"%(\w+)%", r"${\1}", re.sub(r"(?i)\bcd /d ", "cd ", line))
