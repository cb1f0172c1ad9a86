"""The one judge of settings, for the form and for a run: their schema, then the plugin's checks."""

from dsh_bridge._errors import CommandError
from dsh_bridge._invocation import Invocation
from dsh_bridge._plugin import Plugin
from dsh_bridge.kit import Phrasebook, Refusal, check_settings, setting_at
from dsh_bridge.kit._settings import in_language, value_at


async def judge_value(
    plugin: Plugin, call: Invocation, path: str, value: object, language: str
) -> object:
    """Why the setting cannot have this value, or None."""
    field = setting_at(plugin.settings, path)
    try:
        check_settings(field, value, {"": in_language(field, language).get("title", path)})
    except Refusal as refusal:
        return refusal.text(Phrasebook()(language))
    hook = plugin._hooks.get(("setting", path))
    return hook and await hook.run(call, [value, language])


async def judge_saved(plugin: Plugin, call: Invocation, failure_mark: str = "") -> None:
    """Raise `CommandError` for the first saved value that the form would refuse."""
    t = Phrasebook()(call.language)
    try:
        check_settings(plugin.settings, call.settings)
    except Refusal as refusal:
        raise CommandError(f"{refusal.text(t)}\n{t('setting.correct')}\n{failure_mark}") from None
    if plugin.settings.get("x-checked-by-plugin"):  # it knows which of them a handler needs
        return
    for path in (name for kind, name in plugin._hooks if kind == "setting"):
        value = value_at(call.settings, path)
        is_changed = value != setting_at(plugin.settings, path)["default"]
        if is_changed and (why := await judge_value(plugin, call, path, value, t.lang)):
            raise CommandError(f"{why}\n{t('setting.behind', name=path)}\n{failure_mark}")
