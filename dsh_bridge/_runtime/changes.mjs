// What has changed for the page's widgets. The page waits here, and then asks for what it shows.

const HELD_MS = 25_000 // less than a proxy's patience
const SESSIONS_KEPT = 200

export class Changes {
  #start = crypto.randomUUID() // so that a restart is a change too
  #count = 0
  #ofSettings = this.revision
  #ofSession = new Map()
  #waiting = new Set()

  get revision() {
    return `${this.#start}.${this.#count}`
  }

  /** The revision at which the settings, and each session of late, last changed. */
  get latest() {
    return { settings: this.#ofSettings, sessions: Object.fromEntries(this.#ofSession) }
  }

  /** A setting has changed, or a row has come or gone. */
  inSettings() {
    this.announce()
    this.#ofSettings = this.revision
  }

  inSession(id) {
    this.announce()
    this.#ofSession.delete(id)
    this.#ofSession.set(id, this.revision)
    if (this.#ofSession.size > SESSIONS_KEPT) this.#ofSession.delete([...this.#ofSession.keys()][0])
  }

  /** A session has begun or stopped working or waiting. Only a chat panel follows this. */
  inActivity(id) {
    this.inSession(`${id} activity`)
  }

  /** Wake the pages without making any widget ask again. */
  announce() {
    this.#count++
    for (const wake of this.#waiting) wake()
  }

  /** Resolves once `revision` is out of date, or after a while. */
  async after(revision, signal) {
    if (revision !== this.revision) return
    const { promise, resolve } = Promise.withResolvers()
    const timer = setTimeout(resolve, HELD_MS).unref()
    signal.addEventListener('abort', resolve)
    this.#waiting.add(resolve)
    await promise
    this.#waiting.delete(resolve)
    clearTimeout(timer)
  }
}
