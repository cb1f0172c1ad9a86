"""How strongly a name, such as `DB_PASSWORD` or `apiKey`, promises a secret."""

from enum import IntEnum
from functools import lru_cache

from narrator._redaction.kinds import Kind
from narrator._redaction.scan import compiled, listed
from narrator._redaction.shapes import is_random, words


class Secrecy(IntEnum):
    """What a name says of its value. The higher, the less the value has to look like a secret."""

    NONE = 0
    FAINT = 1  # `key`, `sig`: only a long random value
    LIKELY = 2  # `token`, `auth`: anything but words
    SECRET = 3  # `api_key`, `secret`: any literal
    PASSWORD = 4  # any literal, however short

    @property
    def kind(self) -> Kind:
        return Kind.PASSWORD if self is Secrecy.PASSWORD else Kind.SECRET


KEY_QUALIFIERS = listed("""
    api access secret private priv app auth account master signing encryption encrypt license
    licence subscription shared preshared client admin service session aes hmac jwt unseal recovery
    consumer application security
""")


def _slips(word: str) -> list[str]:
    """With a letter dropped or doubled, or two swapped. The first is seldom wrong."""
    cuts = [(word[:at], word[at:]) for at in range(1, len(word))]
    slips = ((a + b[1:], a + b[0] + b, a + b[1:2] + b[0] + b[2:]) for a, b in cuts)
    return sorted({slip for three in slips for slip in three} - {word})


MISSPELT = {
    Secrecy.PASSWORD: [
        *_slips("password"),
        *listed("psword pswrd psswrd psswd paswd passwod passwd passw pwhash pwrd passward"),
    ],
    Secrecy.SECRET: [
        *_slips("secret"),
        *listed("scrt secrete secretz sekret secrect apky apiky apikye"),
    ],
    Secrecy.LIKELY: [slip for slip in _slips("token") if slip != "toke"] + ["tkn"],
}
_ENDINGS = {
    Secrecy.PASSWORD: listed("""
        password passwd passphrase passcode pswd passwort pwd requirepass masterauth storepass
        keypass bindpw rootpw dbpass userpass rootpass adminpass sshpass
        mnemonic seedphrase recoveryphrase
    """),
    Secrecy.SECRET: [
        *listed("secret apitoken accesstoken authtoken refreshtoken bottoken"),
        *listed("apikey accesskey secretkey"),
    ],
    Secrecy.LIKELY: [
        *listed("token credential authorization secretid accesskeyid authcode"),
        *(f"{qualifier}key" for qualifier in KEY_QUALIFIERS),
    ],
    Secrecy.FAINT: listed("key signature sessionid sessid sessdata webhook appcode"),
}
_TELLING = {level: (*ends, *MISSPELT.get(level, ())) for level, ends in _ENDINGS.items()}
# A telling word that is run together with its neighbours, as in `REDISPASS` and `apikeyprod`.
_JOINED = r"""(?x)
    (passw(?:or)?d|secret|token|apikey) (?!s$|sman|i[sz]|ar[iy]|less|ly|ed$|ing$) (?=[a-z]{3}|v$)
  | (?<=[a-z]{2}) (?<!by) (?<!com|sur|low|sub|all|one|two|pre|out|sun|mid|eco)
    (?<!tres|over|high|band|stop|post|fast|back) (?<!under|multi|first|depth) (?<!render|single)
    (pass|pw|psk)$
  | (?:(?<=api)|(?<=app)|(?<=auth)|(?<=client)|(?<=access)) (tok|sig|sec)$
"""
# Too short to be looked for at the end of another word: `bypass`, `task`, `compat`.
_WORDS = {
    **dict.fromkeys(["pass", "pw", "psw", "psd", "pas", "pword", "psk"], Secrecy.PASSWORD),
    **dict.fromkeys(listed("auth cred bearer cookie jwt tok"), Secrecy.LIKELY),
    **dict.fromkeys(
        listed(
            "ak sk pat sig sign sid session salt pepper seed hmac iv tk sec encrypt license licence"
        ),
        Secrecy.FAINT,
    ),
}
# After the telling word, these leave its meaning as it is.
_NEUTRAL = listed("""
    value val str string text raw plain plaintext hex base b encoded encrypted hash prod production
    dev test staging live local old new current default backup primary secondary confirm
    confirmation v
""")
# After it, these make the name describe a secret rather than hold one.
_DESCRIBING = listed("""
    name id ids url uri endpoint path file filename dir type kind length len size count limit ref
    arn env var header prefix suffix pattern regex re format policy method mode label field version
    fingerprint algorithm alg ttl expiry expires timeout at index address usage error digest sha
    checksum
""")
# Before it, these make it something that is not secret.
_PUBLIC = listed("""
    public pub publishable cache idempotency primary foreign partition sort row object host site
    page next continuation cursor cancellation lock dedup item cell
    issue gpg recv commit hash content socket first second last render compiler
""")
# At the start, these make it a switch, an action or an error.
_ABOUT = listed("""
    show hide toggle forgot forget reset change invalid bad wrong missing err error msg label min
    existing max has is use enable disable need require ask prompt
""")
_SESSION_IDS = (["session", "id"], ["session", "ids"])
_COMPOUNDS = tuple(e for endings in _ENDINGS.values() for e in endings)
_ANY_TELLING = frozenset([*_WORDS, *(e for endings in _ENDINGS.values() for e in endings)])

_IN_OTHER_LANGUAGES = {
    Secrecy.PASSWORD: """
        密码 密碼 口令 授权码 授權碼 提取码 助记词
        パスワード パスフレーズ パスコード 暗証番号 合言葉
        账密 mima 비밀번호 비번 암호 패스워드 пароль Пароль ПАРОЛЬ парол Парол contraseña
        Contraseña contrasena clave Clave Kennwort kennwort senha Senha wachtwoord Wachtwoord
        hasło Hasło haslo heslo Heslo jelszó Jelszó lösenord Lösenord passord Passord
        adgangskode Adgangskode salasana Salasana şifre Şifre sifre parola Parola lozinka
        Lozinka sandi 暗号: 暗号： motdepasse mdp
        κωδικός Κωδικός סיסמה סיסמא รหัสผ่าน पासवर्ड گذرواژه""",
    Secrecy.LIKELY: """
        密钥 秘钥 密匙 私钥 密鑰 金鑰 私鑰 令牌 權杖 凭证 凭据 憑證 激活码 加签
        トークン シークレット キー 鍵は 鍵： 秘密鍵 認証情報
        토큰 시크릿 인증키 비밀키
        액세스키 키: 키는
        ключ Ключ токен Токен секрет Секрет Schlüssel
        clé Clé jeton Jeton chave Chave chiave klucz anahtar secreto segredo geheim""",
}
TRANSLATIONS = {
    label: secrecy for secrecy, labels in _IN_OTHER_LANGUAGES.items() for label in labels.split()
}
_PHRASES = ["mot de passe", "mật khẩu", "kata sandi", "kata laluan", "كلمة المرور", "كلمة السر"]
_PHRASES += ["رمز عبور", *map(str.capitalize, _PHRASES)]
TRANSLATIONS.update(dict.fromkeys(_PHRASES, Secrecy.PASSWORD))
# In Latin letters, a label must be a word of its own: `clave` is not in `enclave`.
TRANSLATED = r"(?<![a-z])(?:{})(?![a-z])|(?=[^\x00-\x7f])(?:{})".format(
    "|".join(label for label in TRANSLATIONS if label[0].isascii()),
    "|".join(label for label in TRANSLATIONS if not label[0].isascii()),
)


def _ends_in(joined: str, last: str, endings: tuple[str, ...]) -> bool:
    """Across two words, only a right spelling counts: `to_ken` is no slip for `token`."""
    return last.endswith(endings) or (joined.endswith(endings) and joined.endswith(_COMPOUNDS))


def _ending(parts: list[str]) -> Secrecy:
    last = parts[-1]
    singular = last if last.endswith(("ss", "pas")) else last.removesuffix("s")
    joined = "".join([*parts[-3:-1], singular])
    secrecy = _WORDS.get(singular) or next(
        (secrecy for secrecy, endings in _TELLING.items() if _ends_in(joined, singular, endings)),
        Secrecy.NONE,
    )
    qualifier = parts[-2] if len(parts) > 1 else singular.removesuffix("key")
    if qualifier in _PUBLIC and (secrecy <= Secrecy.LIKELY or singular == "pass"):
        return Secrecy.NONE
    if last != singular or parts == ["pass"] or (len(parts) > 1 and parts[0] in _ABOUT):
        return min(secrecy, Secrecy.LIKELY)
    return secrecy


@lru_cache(maxsize=8192)
def secrecy_of(name: str) -> Secrecy:
    spelt = words(compiled(r"(?i:p[a4][s5]{2}w[o0]rd)").sub("Password", name))
    parts = [p for word in spelt for p in compiled(_JOINED).split(word) if p and not p.isdigit()]
    while parts:
        if secrecy := _ending(parts):
            # `sessionId` is an address in most programs; `sessionid` is a cookie.
            is_address = parts[-1] == "sessions" or parts[-2:] in _SESSION_IDS
            return Secrecy.NONE if is_address else secrecy
        if parts[-1] not in _NEUTRAL:
            break
        parts.pop()
    if parts[-2:] == ["password", "digest"]:
        return Secrecy.LIKELY
    if not parts or parts[-1] in _DESCRIBING:
        return Secrecy.NONE
    # The telling word comes earlier, as in API_KEY_OPENAI or PASSWORD_ADMIN.
    earlier = max((_ending(parts[:end]) for end in range(1, len(parts))), default=Secrecy.NONE)
    if earlier is Secrecy.PASSWORD:
        return Secrecy.LIKELY
    return (
        Secrecy.FAINT if earlier >= Secrecy.LIKELY or (earlier and name.isupper()) else Secrecy.NONE
    )


def mentions_secret(text: str) -> bool:
    """Whether it has a word such as `password`: a label or a variable rather than a value."""
    mentions = not _ANY_TELLING.isdisjoint(word.removesuffix("s") for word in words(text))
    return mentions and not is_random(text, 12)


@lru_cache(maxsize=1024)
def is_secret_file(path: str) -> bool:
    """Whether a file of this name would hold one secret and nothing else: `db_password.txt`."""
    *folders, name = compiled(r"[/\\]").split(path)
    plain = compiled(r"\.?([\w-]+)(?:\.(txt|key|secret|token|pass|pwd|password))?").fullmatch(name)
    if not plain or name in (
        "passwd",
        "auth",
        "cookie",
        "cookies.txt",
        "credentials",
        "pwd",
        "pass",
    ):
        return False
    is_filed = folders[-1:] in (["secrets"], [".secrets"]) and name != "README"
    is_plural = compiled(r"(?i:[^s]s$)").search(plain[1]) and not plain[2]  # a folder, more likely
    says_so = secrecy_of(plain[1]) >= Secrecy.LIKELY or plain[2] not in (None, "txt")
    return is_filed or (says_so and not is_plural)
