// What has changed for the page's widgets. The page waits here, and then asks for what it shows.

import { setTimeout as sleep } from 'node:timers/promises'
import { Recent } from './recent.mjs'

const HELD_MS = 25_000 // less than a proxy's patience

export class Changes {
  #start = crypto.randomUUID() // so that a restart is a change too
  #count = 0
  #ofSettings = this.revision
  #ofSession = new Recent(200)
  #outdated = new AbortController()
  #listeners = new Set()

  get revision() {
    return `${this.#start}.${this.#count}`
  }

  /** With the revision at which the settings, and each session of late, last changed. */
  get latest() {
    const sessions = Object.fromEntries(this.#ofSession)
    return { revision: this.revision, settings: this.#ofSettings, sessions }
  }

  /** A setting or the page's language has changed, or a row has come or gone. */
  inSettings() {
    this.announce()
    this.#ofSettings = this.revision
    for (const listener of this.#listeners) listener()
  }

  /** Returns the function that stops it. */
  onSettings(listener) {
    this.#listeners.add(listener)
    return () => void this.#listeners.delete(listener)
  }

  inSession(id) {
    this.announce()
    this.#ofSession.set(id, this.revision)
  }

  /** A session has begun or stopped working or waiting. Only a chat panel follows this. */
  inActivity(id) {
    this.inSession(`${id} activity`)
  }

  /** Wake the pages without making any widget ask again. */
  announce() {
    this.#count++
    this.#outdated.abort()
    this.#outdated = new AbortController()
  }

  /** Resolves once `revision` is out of date, or after a while. */
  async after(revision, signal) {
    if (revision !== this.revision) return
    const woken = AbortSignal.any([signal, this.#outdated.signal])
    await sleep(HELD_MS, undefined, { signal: woken, ref: false }).catch(() => {})
  }
}
