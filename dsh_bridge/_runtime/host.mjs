// The half of a plugin that runs inside dsh: it registers what the manifest declares, and
// forwards each command to Python.

import { readFile } from 'node:fs/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { Cards } from './cards.mjs'
import { Failure, phrase } from './errors.mjs'
import { Invocation } from './invocation.mjs'
import { RemoteError } from './peer.mjs'
import { serveRoutes } from './routes.mjs'
import { RowSettings } from './settings.mjs'
import { Sidecar } from './sidecar.mjs'

const FAREWELL_MS = 3000 // for a cancelled plugin to word its own reply
const PHRASE_OF_CODE = {
  STALE_MANIFEST: 'stale',
  IMPORT_FAILED: 'import-failed',
  CALL_FAILED: 'call-failed',
  MODEL_FAILED: 'model-failed',
  SERVICE_MISSING: 'service-missing',
}

const bundles = new Map()

/** The exports of one row's entry module. */
export async function defineRow(manifestUrl, name) {
  if (!bundles.has(manifestUrl.href)) bundles.set(manifestUrl.href, loadBundle(manifestUrl))
  const bundle = await bundles.get(manifestUrl.href)
  const row = bundle.rows.find((candidate) => candidate.name === name)
  const settings = new RowSettings(row)
  return {
    name,
    inject: ['commands'],
    Config: settings.Config,
    apply: (ctx, config) => {
      settings.watch(ctx, config)
      mount(ctx, bundle, row, settings)
    },
  }
}

async function loadBundle(manifestUrl) {
  const bundle = JSON.parse(await readFile(manifestUrl, 'utf8'))
  bundle.root = fileURLToPath(new URL('..', manifestUrl))
  return Object.assign(bundle, { sidecar: new Sidecar(bundle), cards: new Cards(bundle), users: 0 })
}

function mount(ctx, bundle, row, settings) {
  // dsh loads the browser half with the main row, so the routes come and go with that row too.
  if (row === bundle.rows[0]) serveRoutes(ctx, bundle)
  ctx.effect(() => {
    bundle.users++
    return () => (--bundle.users ? undefined : bundle.sidecar.stop())
  })
  for (const command of row.commands) {
    const { name, description, hint, recordInput } = command
    ctx.commands.register({
      name,
      description: description[settings.read()[row.languageSetting]] ?? description.en,
      recordInput,
      ...(hint && { input: { hint } }),
      handler: (request) => handle(ctx, bundle, row, command, settings, request),
    })
  }
}

async function handle(ctx, bundle, row, command, rowSettings, request) {
  const { agent, rawInput, signal } = request
  const settings = rowSettings.read()
  const say = (key, values) => phrase(settings[row.languageSetting], key, values)
  const invocation = new Invocation({ ctx, row, agent, settings, signal })
  invocation.card = bundle.cards.open(command.name, request, invocation)
  try {
    const complaint = rowSettings.complaint()
    if (complaint) return failed(command, complaint)
    return await forward(bundle.sidecar, invocation, command, rawInput, say)
  } catch (error) {
    const { key, values } = explain(error, invocation)
    invocation.card.discard()
    return failed(command, say(key, values))
  } finally {
    invocation.end()
    await invocation.card.close()
  }
}

function failed(command, text) {
  return { kind: 'error', text: `${text}\n${command.failureMark}`.trimEnd() }
}

async function forward(sidecar, invocation, command, text, say) {
  const { handle, row, agent, settings, services, workspace, signal } = invocation
  const aborted = new Promise((resolve) => signal.addEventListener('abort', resolve))
  const giveUp = () => Promise.reject(new Failure('cancelled'))

  const connecting = sidecar.connect(() => invocation.card.progress({ stage: say('building') }))
  const peer = await Promise.race([connecting, aborted.then(giveUp)])
  signal.throwIfAborted()

  const session = { id: agent.session.id, workspace }
  const params = { handle, plugin: row.name, command: command.name, text, settings, session }
  const result = await Promise.race([
    peer.request('command/run', { ...params, services }, signal),
    aborted.then(() => sleep(FAREWELL_MS, undefined, { ref: false })).then(giveUp),
  ])
  sidecar.markHealthy()
  return result
}

function explain(error, { signal }) {
  if (signal.aborted) return new Failure('cancelled')
  if (error instanceof Failure) return error
  // Python words these without any exception's text. Other errors are told by name alone.
  if (!(error instanceof RemoteError)) return new Failure('fault', { fault: error?.name })
  return new Failure(PHRASE_OF_CODE[error.code] ?? 'fault', { fault: error.message })
}
