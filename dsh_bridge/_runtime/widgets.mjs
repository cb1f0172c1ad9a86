// The hooks that the page asks for: badges, panels and checks of settings.

import { HostError } from './errors.mjs'
import { say } from './forward.mjs'
import { runHook } from './hooks.mjs'

const PANELS = ['page', 'chats']
const WIDGETS = ['badge', ...PANELS]
const OUTDATING = ['turn/end', 'compaction/end', 'command/done']
const TIMEOUT_MS = 120_000 // the first call may have to set up Python

export function registerWidgets(plugin) {
  const { ctx, bundle, settings } = plugin
  if (!widgetsOf(plugin).length) return
  const changed = () => bundle.changes.inSettings()
  ctx.effect(() => settings.onChange(changed))
  ctx.effect(() => {
    changed()
    return changed
  })
  ctx.on('session/event', (session, { type }) => {
    if (OUTDATING.includes(type)) bundle.changes.inSession(session.id)
  })
}

/** The ids of the widgets that are switched on. No Python is needed to tell. */
export function widgetsOn(bundle) {
  return mounted(bundle)
    .filter(({ plugin, hook }) => plugin.settings.isOn(hook.when))
    .map(({ id }) => id)
}

/** `{value}` or `{error}`, or undefined if there is no such widget or session. */
export async function askWidget(bundle, id, sessionId, query, signal) {
  const { plugin, hook } = mounted(bundle).find((widget) => widget.id === id) ?? {}
  const session = plugin && (await findSession(plugin.ctx, sessionId))
  if (!session) return undefined
  const { row, settings } = plugin
  if (!settings.isOn(hook.when)) {
    return { error: say({ row, settings: settings.read() }, 'switched-off') }
  }
  const args = hook.kind === 'page' ? [Object.fromEntries(new URLSearchParams(query))] : []
  return await runHook(plugin, hook, { session, args, signal, timeoutMs: TIMEOUT_MS }).then(
    (value) => ({ value }),
    (error) => ({ error: error.message }),
  )
}

/** `{value}`, which is the reason for a refusal, or undefined if the plugin could not say. */
export async function checkSetting(bundle, id, { value, language }, signal) {
  const [row, , name] = String(id).split('/')
  const plugin = bundle.plugins.get(row)
  if (!plugin) return undefined
  const session = { id: '', header: {} }
  const run = { session, args: [value, language], signal, timeoutMs: TIMEOUT_MS }
  return await runHook(plugin, { kind: 'setting', name }, run).then((value) => ({ value }), () => {})
}

export function panelId(row, name) {
  const hook = row.hooks.find((one) => PANELS.includes(one.kind) && one.name === name)
  if (!hook) throw new HostError('NO_SUCH_PANEL', 'the plugin declares no panel of that name')
  return idOf(row, hook)
}

function idOf(row, hook) {
  return `${row.name}/${hook.kind}/${hook.name}`
}

function widgetsOf(plugin) {
  const hooks = plugin.row.hooks.filter((hook) => WIDGETS.includes(hook.kind))
  return hooks.map((hook) => ({ id: idOf(plugin.row, hook), plugin, hook }))
}

function mounted(bundle) {
  return [...bundle.plugins.values()].flatMap(widgetsOf)
}

/** The page also shows sessions that dsh has not opened since it started. */
async function findSession(ctx, id) {
  const live = ctx.get('sessions').get(id)
  if (live) return live
  const stored = await ctx
    .get('sessionPersistence')
    ?.stat(id)
    .catch(() => undefined)
  return stored && { id, header: stored.header }
}
