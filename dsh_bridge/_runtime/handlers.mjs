// Running a handler in Python, and saying what went wrong if it could not be run.

import { setTimeout as sleep } from 'node:timers/promises'
import { Failure } from './errors.mjs'
import { Invocation } from './invocation.mjs'
import { languageOf, readPickedLanguage, say } from './language.mjs'
import { RemoteError } from './peer.mjs'

const FAREWELL_MS = 3000 // for a cancelled plugin to word its own reply
const HOOK_MS = 120_000 // the first call may have to set up Python

export function hooksOf({ row }, ...kinds) {
  return row.hooks.filter((hook) => kinds.includes(hook.kind))
}

/** dsh's `{kind, text}`, which is fit to be shown and logged. */
export async function runCommand(plugin, { name, failureMark }, request) {
  const { agent, commandId, rawInput: text, signal } = request
  const invocation = new Invocation(plugin, agent.session, signal)
  plugin.bundle.cards.open(commandId, name, invocation)
  const params = { command: name, commandId, text }
  const reply = await forward(invocation, 'command/run', params).catch((error) => {
    // The bridge failed after all, and its message matters more than the plugin's result.
    invocation.card.result = invocation.card.file = undefined
    return { kind: 'error', text: `${explain(error, invocation)}\n${failureMark}`.trimEnd() }
  })
  if (reply.kind === 'error') reply.text = withCause(reply.text, invocation)
  invocation.end()
  await plugin.bundle.cards.close(commandId, signal.aborted, reply.text)
  return reply
}

/** `{value}`, or an `{error}` that is fit to be shown and logged. */
export async function runHook(plugin, hook, { session, args = [], signal, timeoutMs = HOOK_MS }) {
  const stopped = AbortSignal.any([plugin.unmounted, signal].filter(Boolean))
  const invocation = new Invocation(plugin, session, stopped)
  const timer = setTimeout(() => invocation.cancel(new Failure('timed-out')), timeoutMs)
  try {
    const params = { kind: hook.kind, name: hook.name, arguments: args }
    const { kind, text, value } = await forward(invocation, 'hook/run', params, hook.when)
    return kind === 'error' ? { error: withCause(text, invocation) } : { value }
  } catch (error) {
    return { error: withCause(explain(error, invocation), invocation) }
  } finally {
    clearTimeout(timer)
    invocation.end()
  }
}

async function forward(invocation, method, params, when) {
  const { plugin, card, handle, row, session, settings, services, workspace, signal } = invocation
  const { sidecar, mainSettings } = plugin.bundle
  readPickedLanguage(plugin)
  if (plugin.tooOld) throw plugin.tooOld
  if (params.kind !== 'setting' && !plugin.settings.isOn(when)) throw new Failure('switched-off')
  const aborted = new Promise((resolve) => signal.addEventListener('abort', resolve))
  const giveUp = (key) => () => Promise.reject(new Failure(key))

  const building = () => card && (card.progress = { stage: say(plugin, 'building') })
  signal.throwIfAborted()
  const peer = await Promise.race([sidecar.connect(building), aborted.then(giveUp('not-begun'))])
  signal.throwIfAborted()

  const context = { handle, plugin: row.name, session: { id: session.id, workspace }, services }
  const choices = { settings, main: mainSettings()?.read(), language: languageOf(plugin) }
  const result = await Promise.race([
    peer.request(method, { ...context, ...choices, ...params }, signal),
    aborted.then(() => sleep(FAREWELL_MS, undefined, { ref: false })).then(giveUp('no-farewell')),
  ])
  sidecar.markHealthy()
  return result
}

/** A plugin words a failed call in its own terms, which cannot say that dsh has changed. */
function withCause(text, { plugin, changed }) {
  return changed ? `${say(plugin, 'service-changed', changed)}\n${text}` : text
}

/** In the user's language, and without any exception's text. */
function explain(error, { plugin, signal }) {
  const failure = [signal.reason, error].find((cause) => cause instanceof Failure)
  if (failure) return say(plugin, failure.key, failure.values)
  if (signal.aborted) return say(plugin, 'cancelled')
  // Python words its own, and names their phrases. Other errors are told by name alone.
  if (!(error instanceof RemoteError)) return say(plugin, 'fault', { fault: error?.name })
  return say(plugin, error.code, { fault: error.message })
}
