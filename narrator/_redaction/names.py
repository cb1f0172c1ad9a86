"""How strongly a name, such as `DB_PASSWORD` or `apiKey`, promises a secret."""

from enum import IntEnum
from functools import lru_cache

from narrator._redaction.kinds import Kind
from narrator._redaction.scan import listed
from narrator._redaction.shapes import is_random, words


class Promise(IntEnum):
    """The stronger the promise, the less a value has to look like a secret."""

    NONE = 0
    FAINT = 1  # `key`, `sig`: only a long random value
    LIKELY = 2  # `token`, `auth`: anything but words
    SECRET = 3  # `api_key`, `secret`: any literal
    PASSWORD = 4  # any literal, however short

    @property
    def kind(self) -> Kind:
        return Kind.PASSWORD if self is Promise.PASSWORD else Kind.SECRET


KEY_QUALIFIERS = listed("""
    api access secret private priv app auth account master signing encryption encrypt license
    licence subscription shared preshared client admin service session aes hmac jwt unseal recovery
    consumer application security
""")

_ENDINGS = {
    Promise.PASSWORD: listed("""
        password passwd passphrase passcode pswd passwort pwd requirepass masterauth storepass
        keypass bindpw rootpw dbpass userpass rootpass adminpass sshpass
        mnemonic seedphrase recoveryphrase
    """),
    Promise.SECRET: [
        *listed("secret apitoken accesstoken authtoken refreshtoken bottoken"),
        *listed("apikey accesskey secretkey"),
    ],
    Promise.LIKELY: [
        *listed("token credential authorization secretid accesskeyid authcode"),
        *(f"{qualifier}key" for qualifier in KEY_QUALIFIERS),
    ],
    Promise.FAINT: listed("key signature sessionid sessid sessdata webhook appcode"),
}
# Too short to be looked for at the end of another word: `bypass`, `task`, `compat`.
_WORDS = {
    **dict.fromkeys(["pass", "pw", "psw", "psk"], Promise.PASSWORD),
    **dict.fromkeys(listed("auth cred bearer cookie jwt"), Promise.LIKELY),
    **dict.fromkeys(
        listed(
            "ak sk pat sig sign sid session salt pepper seed hmac iv tk encrypt license licence"
        ),
        Promise.FAINT,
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
_ANY_TELLING = frozenset([*_WORDS, *(e for endings in _ENDINGS.values() for e in endings)])

_IN_OTHER_LANGUAGES = {
    Promise.PASSWORD: """
        密码 密碼 口令 授权码 授權碼 提取码 助记词
        パスワード パスフレーズ パスコード 暗証番号 合言葉
        비밀번호 пароль Пароль contraseña Contraseña Kennwort senha Senha 账密 mima""",
    Promise.LIKELY: """
        密钥 秘钥 密匙 私钥 密鑰 金鑰 私鑰 令牌 權杖 凭证 凭据 憑證 激活码 加签
        トークン シークレット キー 鍵は 鍵： 秘密鍵 認証情報""",
}
TRANSLATIONS = {
    label: promise for promise, labels in _IN_OTHER_LANGUAGES.items() for label in labels.split()
}
TRANSLATIONS.update(dict.fromkeys(["Mot de passe", "mot de passe"], Promise.PASSWORD))


def _ending(parts: list[str]) -> Promise:
    last = parts[-1]
    singular = last if last.endswith("ss") else last.removesuffix("s")
    joined = "".join([*parts[-3:-1], singular])
    promise = _WORDS.get(singular) or next(
        (promise for promise, endings in _ENDINGS.items() if joined.endswith(tuple(endings))),
        Promise.NONE,
    )
    qualifier = parts[-2] if len(parts) > 1 else singular.removesuffix("key")
    if qualifier in _PUBLIC and (promise <= Promise.LIKELY or singular == "pass"):
        return Promise.NONE
    if last != singular or parts == ["pass"] or (len(parts) > 1 and parts[0] in _ABOUT):
        return min(promise, Promise.LIKELY)
    return promise


@lru_cache(maxsize=8192)
def promise_of(name: str) -> Promise:
    parts = [part for part in words(name) if not part.isdigit()]
    while parts:
        if promise := _ending(parts):
            # `sessionId` is an address in most programs; `sessionid` is a cookie.
            return Promise.NONE if parts[-2:] == ["session", "id"] else promise
        if parts[-1] not in _NEUTRAL:
            break
        parts.pop()
    if not parts or parts[-1] in _DESCRIBING:
        return Promise.NONE
    # The telling word comes earlier, as in API_KEY_OPENAI or PASSWORD_ADMIN.
    earlier = max((_ending(parts[:end]) for end in range(1, len(parts))), default=Promise.NONE)
    if earlier is Promise.PASSWORD:
        return Promise.LIKELY
    return (
        Promise.FAINT if earlier >= Promise.LIKELY or (earlier and name.isupper()) else Promise.NONE
    )


def mentions_secret(text: str) -> bool:
    """Whether it has a word such as `password`: a label or a variable rather than a value."""
    mentions = not _ANY_TELLING.isdisjoint(word.removesuffix("s") for word in words(text))
    return mentions and not is_random(text, 12)
