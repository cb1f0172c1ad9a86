"""Commands, statements and calls that take a secret by position, or by a one-letter flag."""

import re
from collections.abc import Iterator

from narrator._redaction import shapes
from narrator._redaction.kinds import Kind
from narrator._redaction.names import Promise, mentions_secret
from narrator._redaction.scan import Finding, Rule, compiled, hides, line_before, listed
from narrator._redaction.values import (
    BARE,
    NEXT_LINE,
    QUOTE,
    QUOTES,
    is_secret,
    secret_at,
    value_at,
)

# Earlier arguments of the same command, which may go on over several lines.
_ARGUMENTS = r"(?:[^\n|;&]|(?<=\\)\n|(?<=\\\r)\n){0,300}?"
_WORD = r"[^\s|;&]{1,120}+ {1,4}"
_FLAGS = r"(?:-[\w-]{1,20} ){0,4}"

# Programs, and what stands between the program's name and the password.
_PASSWORD_AFTER = {
    "mysql mysqldump mysqladmin mysqlimport mysqlsh mariadb mariadb-dump mycli obclient": (
        rf"(?= ){_ARGUMENTS} -p(?=\S)"
    ),
    "7za rar unrar": rf"(?= ){_ARGUMENTS} -p(?=\S)",
    "add-generic-password add-internet-password": rf"{_ARGUMENTS} -w ",
    "reset-admin-password": " ",
    "wpa_passphrase": f" {_WORD}",
    "PRAGMA": r" (?:re)?key ?= ?",
    "signtool": rf"{_ARGUMENTS} /p ",
    "rootpw": " --plaintext ",
    "ssh-keygen": rf"{_ARGUMENTS} -[NP] ",
    "lftp": rf"{_ARGUMENTS} -u {QUOTE}?[\w.@-]{{1,64}},",
    "xfreerdp wfreerdp cmdkey": rf"{_ARGUMENTS} /p(?:ass)?:",
    "snmp-server": " community ",
    "sshpass": " -p ?",
    "mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh beeline": (
        rf"(?= ){_ARGUMENTS} -p "
    ),
    "redis-cli valkey-cli": rf"{_ARGUMENTS} -a ",
    "sqlcmd bcp ipmitool mosquitto_pub mosquitto_sub zip unzip": rf"(?= ){_ARGUMENTS} -P ?",
    "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd": rf"{_ARGUMENTS} -w ",
    "openssl": rf"(?= ){_ARGUMENTS} (?:-k |{QUOTE}?pass:)",
    "smbclient rpcclient": rf"{_ARGUMENTS} -U ?{QUOTE}?[\w\\/.-]{{1,64}}%",
    "htpasswd": rf" -\w{{0,4}}b\w{{0,4}} (?:{_WORD}){{1,2}}(?=\S+(?:$|[\r\n]| [|>&]))",
    "rabbitmqctl": rf" (?:add_user|change_password|authenticate_user) {_WORD}",
    "mysqladmin nmcli": rf"{_ARGUMENTS} password ",
    "ConvertTo-SecureString": r" (?:-String )?(?!-)",
    "net": rf" user {_WORD}(?![/*])(?=\S+(?: /|[\r\n]|$))",
    "mc": rf" (?:alias set|config host add) (?:{_WORD}){{3}}",
    "snmpwalk snmpget": rf"{_ARGUMENTS} -[cAX] ",
}
# These take other things in the same place, so the value has to look like a secret.
_SECRET_AFTER = {
    "login": rf"(?= ){_ARGUMENTS} -[pk] |(?<=vault login) |(?<=wandb login) ",
    "secret secrets": rf" set {_WORD}(?:(?:--body|-b|--value) )?",
    "codecov": rf"{_ARGUMENTS} -t ",
    "AUTH": r" (?:[a-z]{1,20} )?(?=\S+(?:[\r\n\"\x11-\x13]|$))",
    "net": rf" use (?:{_WORD}){{0,3}}(?![/\\])(?=\S+(?: /|[\r\n]|$))",
}
_ACCOUNTS = listed("root admin administrator sa postgres elastic neo4j sysdba")
_CALLS = listed("""
    login auth authenticate BasicAuth HTTPBasicAuth HTTPDigestAuth basicAuth basic_auth Credential
    Credentials credentials CredentialsProvider getConnection PasswordAuthentication PlainAuth
    AuthenticationToken AcsClient Auth jwt.sign jwt.verify jwt.encode jwt.decode createHmac Fernet
    hmac.new SecretKeySpec signIn WiFi.begin softAP mysqli mysqli_connect PDO
    ssh.connect encrypt decrypt
""")


def _program(names: str, link: str, *, literal: bool) -> Rule:
    programs = names.split()
    return Rule(
        [f"{name}{end}" for name in programs for end in (" ", ".exe ", "=")],
        rf"(?<![\w])(?:{'|'.join(programs)})(?:\.exe)?(?:{link})",
        lambda match: secret_at(match.string, match.end(), Promise.PASSWORD, literal=literal),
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
        password, Promise.PASSWORD, literal=is_curl and not user.isdigit(), name="password pass"
    ):
        yield Finding(value.end - len(password), value.end, Kind.PASSWORD)


def _read_piped(match: re.Match[str]) -> Iterator[Finding]:
    before = line_before(match.string, match.start(), 300)
    echo = compiled(rf".*\b(?:echo|printf) {_FLAGS}(?:{QUOTE}?%s{QUOTE}? )?").match(before)
    value = echo and value_at(match.string, match.start() - len(before) + echo.end())
    if value:
        password = value.text.partition(":")[2] if "chpasswd" in match[0] else value.text
        if is_secret(password, Promise.PASSWORD, literal=True):
            yield Finding(value.end - len(password), value.end, Kind.PASSWORD)


def _read_call(match: re.Match[str]) -> Iterator[Finding]:
    """String arguments that look like secrets. The first is a user's name, unless it is random."""
    text, position = match.string, match.end()
    for index in range(4):
        value = value_at(text, position)
        if value and value.quoted:
            promise = Promise.PASSWORD if index else Promise.FAINT
            is_address = compiled(r"[^@]+@[\w-]+\.[a-z]").match(value.text)
            is_login = (
                index == 1 and compiled(r"(?i:login|\w*basic_?auth)").match(match[0]) is not None
            )
            literal = is_login and not mentions_secret(value.text)
            if not is_address and is_secret(value.text, promise, literal=literal):
                yield Finding(value.start, value.end, promise.kind)
            position = value.end
        if not (
            comma := compiled(r"(?:\{[^\n{}]{0,80}\}|[^\n,()]{0,80}+),\s{0,40}").match(
                text, position
            )
        ):
            return
        position = comma.end()


def _read_flag_after_user(match: re.Match[str]) -> list[Finding]:
    # To MySQL's clients, a word after `-p ` is the database.
    if match[0].endswith(" ") and "mysql" in line_before(match.string, match.start(), 80):
        return []
    return secret_at(match.string, match.end(), Promise.PASSWORD, literal=False)


def _is_password(value: str) -> bool:
    return is_secret(value, Promise.PASSWORD, literal=True, name="password")


def _read_pgpass(match: re.Match[str]) -> Iterator[Finding]:
    if is_secret(match[1], Promise.PASSWORD, literal=False):
        yield Finding(*match.span(1), Kind.PASSWORD)


RULES = [
    *(_program(names, link, literal=True) for names, link in _PASSWORD_AFTER.items()),
    *(_program(names, link, literal=False) for names, link in _SECRET_AFTER.items()),
    Rule(
        ["--user", "-u ", "-u="],
        rf"(?<!\w)(?:--user(?:name)?|-[uU])[ =]{_WORD}(?:-\w {_WORD}){{0,3}}-[pP] ?(?!\d+[:/])",
        _read_flag_after_user,
    ),
    # In any call, tuple or row, a password is what follows an account's name.
    Rule(
        [f"{quote}{account}{quote}," for account in _ACCOUNTS for quote in QUOTES],
        rf".\w+., ?(?={QUOTE}(?![\w.+-]+@[\w-]+\.|[0-9a-f-]{{36}}|[a-z_-]+\d\b))",
        lambda match: secret_at(match.string, match.end(), Promise.PASSWORD, literal=False),
    ),
    # By its name alone, it would be looked for after every time in UTC.
    Rule(
        [f"7z {command} " for command in "aextlu"],
        rf"\b7z{_ARGUMENTS} -p(?=\S)",
        lambda match: secret_at(match.string, match.end(), Promise.PASSWORD),
    ),
    Rule(
        [" -u", "--user", "--proxy-user", "--auth", " -a "],
        r"(?: -[uUa] ?|--(?:proxy-user|user|auth)[ =])(?=\S{0,200}:)",
        _read_user_and_password,
    ),
    Rule(
        [
            "| sudo",
            "|sudo",
            "| chpasswd",
            "|chpasswd",
            "| passwd",
            *(f"| {p} " for p in ("docker", "podman", "helm", "gh")),
        ],
        r"\| ?(?:(?:sudo )?chpasswd|sudo -k?S|[^\n|]{1,160}--(?:password-stdin|with-token|stdin))",
        _read_piped,
    ),
    Rule(
        ["sqlplus ", "expdp ", "impdp ", "rman ", "jdbc:oracle:"],
        r"(?:[a-z]{4,7} (?:-\w |target )?|jdbc:oracle:\w{3,4}:)"
        rf"\w{{1,30}}/([^\s@{QUOTES}]{{3,64}})(?=@| as )",
        hides(Kind.PASSWORD, _is_password),
    ),
    Rule(
        ["identified by", "identified with"],
        r"IDENTIFIED (?:WITH \S{1,40} )?BY (?:PASSWORD )?"
        r"|identified (?:with \S{1,40} )?by (?=[\"'\x11-\x13]\S{1,64};|\w{1,64};)",
        lambda match: secret_at(match.string, match.end(), Promise.PASSWORD),
    ),
    Rule(
        [*(f"{name}(" for name in _CALLS), "auth=(", "auth = ("],
        rf"[\w. =]{{1,30}}\(\s{{0,40}}(?=[^()]{{0,160}}?{QUOTE})",
        _read_call,
    ),
    # An `expect` script answers the prompt on its next line.
    Rule(
        ["assword:"],
        rf"assword: ?{QUOTE}\)?(?:{NEXT_LINE}| \{{ ?)(?:send |\w{{1,20}}\.sendline\(){QUOTE}"
        rf"({BARE}{{4,128}}+)",
        hides(Kind.PASSWORD, _is_password),
    ),
    Rule(
        [":5432:", ":*:"],
        rf":(?:5432|\*):[\w*-]{{1,64}}:[\w*.-]{{1,64}}:({BARE}{{4,128}}+)",
        _read_pgpass,
    ),
]
