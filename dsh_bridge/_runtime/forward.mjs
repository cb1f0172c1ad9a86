// Running a handler in Python, and saying what went wrong if it could not be run.

import { setTimeout as sleep } from 'node:timers/promises'
import { Failure, phrase } from './errors.mjs'
import { RemoteError } from './peer.mjs'

const FAREWELL_MS = 3000 // for a cancelled plugin to word its own reply
const PHRASE_OF_CODE = {
  STALE_MANIFEST: 'stale',
  IMPORT_FAILED: 'import-failed',
  CALL_FAILED: 'call-failed',
  MODEL_FAILED: 'model-failed',
  SERVICE_MISSING: 'service-missing',
}

export function say({ row, settings }, key, values) {
  return phrase(settings[row.languageSetting], key, values)
}

function languagesOf(sidecar, { ctx, row, settings }) {
  const locale = ctx.get('settings')?.describe().find((entry) => entry.ns === 'locale')
  const { languageSetting } = row
  return [settings[languageSetting], sidecar.mainSettings()?.[languageSetting], locale?.value.preference]
}

export async function forward(sidecar, invocation, method, params) {
  const { handle, row, session, settings, services, workspace, signal } = invocation
  const aborted = new Promise((resolve) => signal.addEventListener('abort', resolve))
  const giveUp = (key) => () => Promise.reject(new Failure(key))

  const building = () => invocation.card?.progress({ stage: say(invocation, 'building') })
  signal.throwIfAborted()
  const peer = await Promise.race([sidecar.connect(building), aborted.then(giveUp('not-begun'))])
  signal.throwIfAborted()

  const context = { plugin: row.name, settings, session: { id: session.id, workspace }, services }
  Object.assign(context, { main: sidecar.mainSettings(), languages: languagesOf(sidecar, invocation) })
  const result = await Promise.race([
    peer.request(method, { handle, ...context, ...params }, signal),
    aborted.then(() => sleep(FAREWELL_MS, undefined, { ref: false })).then(giveUp('no-farewell')),
  ])
  sidecar.markHealthy()
  return result
}

/** In the user's language, and without any exception's text. */
export function explain(error, invocation) {
  const { key, values } = asFailure(error, invocation.signal)
  return say(invocation, key, values)
}

function asFailure(error, signal) {
  if (signal.reason?.name === 'TimeoutError') return new Failure('timed-out')
  if (error instanceof Failure) return error
  if (signal.aborted) return new Failure('cancelled')
  // Python words these without any exception's text. Other errors are told by name alone.
  if (!(error instanceof RemoteError)) return new Failure('fault', { fault: error?.name })
  return new Failure(PHRASE_OF_CODE[error.code] ?? 'fault', { fault: error.message })
}
