// The hooks that the page asks for: badges, panels and checks of settings.

import { hooksOf, runHook } from './handlers.mjs'
import { onEvents } from './messages.mjs'

const WIDGETS = ['badge', 'page', 'chats']
const OUTDATING = ['turn/end', 'compaction/end', 'command/done']
const ACTIVITY = ['turn/start', 'approval/asked', 'approval/decided']

export function registerWidgets(plugin) {
  const { ctx, bundle } = plugin
  if (!hooksOf(plugin, ...WIDGETS).length) return
  onEvents(ctx, OUTDATING, ({ id }) => bundle.changes.inSession(id))
  // A chat panel follows more than other widgets do, which need not be woken for it.
  if (!hooksOf(plugin, 'chats').length) return
  onEvents(ctx, ACTIVITY, ({ id }) => bundle.changes.inActivity(id))
  ctx.on('agent/status', ({ agent }) => bundle.changes.inActivity(agent.id))
}

/** The ids of the widgets that are switched on. No Python is needed to tell. */
export function widgetsOn(bundle) {
  return [...bundle.plugins.values()]
    .flatMap((plugin) => hooksOf(plugin, ...WIDGETS).filter(({ when }) => plugin.settings.isOn(when)))
    .map(({ id }) => id)
}

/** `{value}` or `{error}`, or undefined if there is no such widget or session. */
export async function askWidget(bundle, { id = '', session: sessionId = '', parameters }, signal) {
  const plugin = bundle.plugins.get(id.split('/')[0])
  const hook = plugin && hooksOf(plugin, ...WIDGETS).find((widget) => widget.id === id)
  const session = hook && (await findSession(plugin.ctx, sessionId))
  if (!session) return undefined
  const args = hook.kind === 'page' ? [Object.fromEntries(new URLSearchParams(parameters))] : []
  return runHook(plugin, hook, { session, args, signal })
}

/** `{value}`, which is the reason for a refusal, or undefined if Python could not say. */
export async function checkSetting(bundle, id, { value, language }, signal) {
  const [row, , name] = String(id).split('/')
  const plugin = bundle.plugins.get(row)
  const run = { session: { id: '', header: {} }, args: [value, language], signal }
  const answer = plugin && (await runHook(plugin, { kind: 'setting', name }, run))
  return answer?.error ? undefined : answer
}

/** The page also shows sessions that dsh has not opened since it started. */
async function findSession(ctx, id) {
  const live = ctx.get('sessions').get(id)
  const found = live ?? (await ctx.get('sessionPersistence')?.stat(id).catch(() => {}))
  return found && { id, header: found.header }
}
