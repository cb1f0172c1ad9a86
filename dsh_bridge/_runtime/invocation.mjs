// What the shim holds for one running handler. Python knows it by its handle.

import { HostError, Unavailable } from './errors.mjs'

// For each name in a plugin's `uses`, the dsh services that can provide it.
const PROVIDERS = {
  sessions: ['sessionQuery', 'sessionPersistence'],
  llm: ['llm'],
  fs: ['fs'],
  web: ['web'],
  questions: ['userQuestions'],
  meter: ['sessionQuery'],
  chats: ['sessionController'],
  credentials: ['settings'],
}

const running = new Map()
let nextHandle = 1

export class Invocation {
  #controller = new AbortController()
  #cursors = new Map()
  #nextCursor = 1

  /** Only a command has a `card`, and a session that is not open has no `agent`. */
  constructor({ ctx, row, session, agent, settings, signal }) {
    Object.assign(this, { ctx, row, session, agent, settings })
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
    if (!this.row.uses.includes(use)) {
      throw new HostError('NOT_DECLARED', `add "${use}" to the plugin's uses`)
    }
    if (!this.services.includes(use)) throw new Unavailable(use)
  }

  addCursor(cursor) {
    if (this.signal.aborted) {
      cursor.close()
      throw new HostError('COMMAND_ENDED')
    }
    this.#cursors.set(this.#nextCursor, cursor)
    return this.#nextCursor++
  }

  async nextPage(id) {
    const cursor = this.#cursors.get(id)
    if (!cursor) throw new HostError('NO_SUCH_CURSOR')
    const page = await cursor.next()
    if (cursor.done) this.closeCursor(id)
    return page
  }

  closeCursor(id) {
    this.#cursors.get(id)?.close()
    this.#cursors.delete(id)
  }

  cancel(reason) {
    this.#controller.abort(reason)
  }

  end() {
    this.cancel()
    for (const id of this.#cursors.keys()) this.closeCursor(id)
    running.delete(this.handle)
  }
}
