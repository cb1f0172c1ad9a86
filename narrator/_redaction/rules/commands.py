"""Commands, statements and calls that take a secret by position, or by a one-letter flag."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from narrator._redaction import shapes
from narrator._redaction.kinds import Kind
from narrator._redaction.names import Secrecy, is_secret_file, mentions_secret
from narrator._redaction.rules.data import WORD, Record, rules_in, with_parts
from narrator._redaction.scan import Finding, Rule, compiled, line_before, listed
from narrator._redaction.values import QUOTE, QUOTES, is_secret, secret_after, value_at

_FLAGS = r"(?:-[\w-]{1,20} ){0,4}"
_ACCOUNTS = listed("root admin administrator sa postgres elastic neo4j sysdba")
_CALLS = listed("""
    login auth authenticate BasicAuth HTTPBasicAuth HTTPDigestAuth basicAuth basic_auth Credential
    Credentials credentials CredentialsProvider getConnection PasswordAuthentication PlainAuth
    AuthenticationToken AcsClient Auth jwt.sign jwt.verify jwt.encode jwt.decode createHmac Fernet
    hmac.new SecretKeySpec signIn WiFi.begin softAP mysqli mysqli_connect PDO
    ssh.connect encrypt decrypt hashpw checkpw password_hash password_verify bcrypt.hash hashSync
    compareSync signInWithEmailAndPassword simple_bind_s ldap_bind pbkdf2 OAuthHandler Basic
""")
_CLIENTS = listed("client connect connection bind ftp smtp imap api sdk")
_READS_A_SECRET = r"""(?x)
    sudo[ ]-k?S | passwd\b(?!\.) | --(?:password-stdin|with-token|stdin|passphrase-fd|password-file)
  | \b(?:secrets?|env)[ ](?:set|put|create|add|versions) | secret-tool | \bpass[ ]insert
  | \b(?:kinit|cryptsetup|openconnect|ssh-add|su[ ]-|login|ansible-vault|keyring|unlock)\b
"""
# A host, a path, a pattern, an id or a numbered name.
_NO_LOGIN = r"^[a-z]+\d{1,2}$|^[a-z]+(?:[-_]\w+)+$|[/<{ ]|^[0-9a-f-]{36}$"


def _program(id_: str, record: Record) -> Rule:
    programs, link = record["names"], with_parts(record["link"])
    return Rule(
        id_,
        [f"{name}{end}" for name in programs for end in (" ", ".exe ", "=")],
        rf"(?<![\w])(?:{'|'.join(programs)})(?:\.exe)?(?:{link})",
        secret_after(Secrecy.PASSWORD, literal=not record.get("takes_other_things")),
    )


def _read_user_and_password(match: re.Match[str]) -> Iterator[Finding]:
    value = value_at(match.string, match.end())
    if not value or "//" in value.text:
        return
    user, _, password = value.text.partition(":")
    if shapes.is_random(user, 20):
        yield Finding(value.start, value.start + len(user), Kind.SECRET)
    # Elsewhere `-u a:b` may be a user and a group.
    is_curl = "curl" in match.string[max(0, match.start() - 400) : match.start()]
    if is_secret(
        password, Secrecy.PASSWORD, literal=is_curl and not user.isdigit(), name="password pass"
    ):
        yield Finding(value.end - len(password), value.end, Kind.PASSWORD)


def _read_fed(match: re.Match[str]) -> Iterator[Finding]:
    """What `echo` or a here-string gives to a command or a file that takes a secret."""
    text = match.string
    if not (value := value_at(text, match.end())):
        return
    rest = compiled(
        rf"(?:\n[^\n|]{{0,80}}+){{0,2}}?{QUOTE}? ?(?:(\|[^\n;&]{{1,200}})|>>? ?([\w./~$-]+))"
    ).match(text, value.end)
    command = line_before(text, match.start(), 200) if match[0][0] == "<" else rest and rest[1]
    if not compiled(_READS_A_SECRET).search(command or "") and not (
        rest and rest[2] and is_secret_file(rest[2])
    ):
        return
    word = value.text.partition("\n")[0]
    password = word.partition(":")[2] if "chpasswd" in (command or "") else word
    is_setting = compiled(r"[A-Za-z_]{3,}=[^=]|[{\[]\W").match(password)
    if not is_setting and is_secret(password, Secrecy.PASSWORD, literal=True):
        end = value.start + len(word)
        yield Finding(end - len(password), end, Kind.PASSWORD)


def _read_call(match: re.Match[str], *, is_any_call: bool = False) -> Iterator[Finding]:
    """String arguments that look like secrets. The first is a user's name, unless it is random."""
    text, position = match.string, match.end()
    for index in range(4):
        value = value_at(text, position)
        if value and value.quoted:
            comes_first = compiled(
                r"hash|checkpw|password_|bcrypt|compare|auth\((?![^()]*,)"
            ).match(text, match.start(), match.end() + 80)
            secrecy = Secrecy.PASSWORD if index or comes_first else Secrecy.FAINT
            is_address = compiled(r"[^@]+@[\w-]+\.[a-z]").match(value.text) or (
                is_any_call and compiled(_NO_LOGIN).search(value.text)
            )
            is_login = (
                index == 1
                and compiled(r"(?i:login|\w*basic_?auth|credentials?\()").match(match[0])
                is not None
            )
            literal = is_login and not mentions_secret(value.text)
            if not is_address and is_secret(value.text, secrecy, literal=literal):
                yield Finding(value.start, value.end, secrecy.kind)
            position = value.end
        if not (
            comma := compiled(r"(?:\{[^\n{}]{0,80}\}|[^\n,()]{0,80}+),\s{0,40}").match(
                text, position
            )
        ):
            return
        position = comma.end()


_read_password_like = secret_after(Secrecy.PASSWORD, literal=False)


def _read_flag_after_user(match: re.Match[str]) -> Iterable[Finding]:
    # To MySQL's clients, a word after `-p ` is the database.
    if match[0].endswith(" ") and "mysql" in line_before(match.string, match.start(), 80):
        return []
    return _read_password_like(match)


RULES = [
    *rules_in("programs.toml", program=_program),
    Rule(
        "password-flag-after-user",
        ["--user", "-u ", "-u="],
        rf"(?<!\w)(?:--user(?:name)?|-[uU])[ =]{WORD}(?:-\w {WORD}){{0,3}}-[pP] ?(?!\d+[:/])",
        _read_flag_after_user,
    ),
    # In any call, tuple or row, a password is what follows an account's name.
    Rule(
        "password-after-account",
        [f"{quote}{account}{quote}," for account in _ACCOUNTS for quote in QUOTES],
        rf".\w+., ?(?={QUOTE}(?![\w.+-]+@[\w-]+\.|[0-9a-f-]{{36}}|[a-z_-]+\d\b))",
        _read_password_like,
    ),
    Rule(
        "user-colon-password",
        [" -u", "--user", "--proxy-user", "--auth", " -a "],
        r"(?: -[uUa] ?|--(?:proxy-user|user|auth)[ =])(?=\S{0,200}:)",
        _read_user_and_password,
    ),
    Rule(
        "piped-password",
        ["echo ", "printf ", "<<<"],
        rf"\b(?:echo|printf) {_FLAGS}(?:{QUOTE}?%s\n?{QUOTE}? )?(?=[^|>$]{{1,200}}+[|>])|<<< ?",
        _read_fed,
    ),
    # Any client's constructor or connection may be given a login.
    Rule(
        "client-call",
        [f"{name}(" for name in _CLIENTS],
        rf"\w{{3,12}}\((?=[^()]{{0,160}}?{QUOTE})\s{{0,40}}",
        partial(_read_call, is_any_call=True),
    ),
    Rule(
        "login-call",
        [*(f"{name}(" for name in _CALLS), "auth=(", "auth = ("],
        rf"[\w. =]{{1,30}}\(\s{{0,40}}(?=[^()]{{0,160}}?{QUOTE})",
        _read_call,
    ),
]
