// What the shim holds for one running handler. Python knows it by its handle.

import { HostError, Unavailable } from './errors.mjs'

// For each name in a plugin's `uses`, the dsh services that can provide it.
const PROVIDERS = {
  sessions: ['sessionQuery', 'sessionPersistence'],
  llm: ['llm'],
  fs: ['fs'],
  web: ['web'],
  questions: ['userQuestions'],
  settings: ['settings'],
  meter: ['sessionQuery'],
  chats: ['sessionController'],
  changes: ['workspaceChanges'],
  credentials: ['settings'],
}

const running = new Map()
let nextHandle = 1

export class Invocation {
  #controller = new AbortController()
  cursors = new Map()
  written = new Map() // by the path that the plugin was told: where the file is, its size and hash

  /** Only a command has a `card`, and a session that is not open has no `agent`. */
  constructor(plugin, session, signal) {
    const { ctx, row, settings } = plugin
    Object.assign(this, { plugin, ctx, row, session, settings: settings.read() })
    this.agent = ctx.get('agents')?.get(session.id)
    this.handle = nextHandle++
    this.signal = AbortSignal.any([signal, this.#controller.signal])
    this.workspace = session.header.cwd ?? process.cwd()
    running.set(this.handle, this)
  }

  static find(handle) {
    const invocation = running.get(handle)
    if (!invocation || invocation.signal.aborted) throw new HostError('COMMAND_ENDED')
    return invocation
  }

  get services() {
    return this.row.uses.filter((use) => PROVIDERS[use].some((name) => this.ctx.get(name)))
  }

  /** Throw unless the plugin declared `use` and this dsh provides it. */
  require(use) {
    if (this.services.includes(use)) return
    if (this.row.uses.includes(use)) throw new Unavailable(use)
    throw new HostError('NOT_DECLARED', `add "${use}" to the plugin's uses`)
  }

  cancel(reason) {
    this.#controller.abort(reason)
  }

  end() {
    this.cancel()
    running.delete(this.handle)
  }
}
