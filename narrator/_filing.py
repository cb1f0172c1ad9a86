"""Writing a result under a name that no file has yet."""

import re
from datetime import datetime
from itertools import count

from narrator._disk import reason_for
from narrator._exits import Exit, Stop
from narrator._outcome import Written
from narrator._ports import Host


def file_stem(kind: str, session_id: str, now: datetime) -> str:
    session = re.sub(r"[^A-Za-z0-9]", "", session_id.removeprefix("session-"))[:8]
    return "-".join(filter(None, [kind, session, f"{now:%Y%m%d-%H%M%S}"]))


async def write_new(host: Host, folder: str, stem: str, ending: str, text: str) -> Written:
    names = (f"{stem}{f'-{n}' if n > 1 else ''}.{ending}" for n in count(1))
    while True:
        try:
            path = await host.create_file(folder, next(names), text)
        except FileExistsError:
            continue
        except OSError as error:
            raise unwritable(folder, error) from None
        return Written(path, len(text.encode()))


def unwritable(folder: str, error: OSError) -> Stop:
    return Stop(Exit.WRITE, "write.failed", path=folder, reason=reason_for(error))
