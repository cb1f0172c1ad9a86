// Paging. A stored log and a model's live stream are both pulled through a cursor.

import { setTimeout as sleep } from 'node:timers/promises'
import { Raw } from './peer.mjs'

const PAGE_CHARS = 2 ** 20
const GATHER_MS = 25 // a round trip for each token would cost more than the token

export class Cursor {
  #iterator
  #pending
  #release
  done = false

  constructor(iterator, release) {
    this.#iterator = iterator
    this.#release = release
  }

  /** Wait for one item, then briefly for more. */
  async next() {
    const items = []
    for (let size = 0, deadline; size < PAGE_CHARS; deadline ??= sleep(GATHER_MS)) {
      this.#pending ??= this.#iterator.next()
      const step = await (deadline ? Promise.race([deadline, this.#pending]) : this.#pending)
      if (!step) break
      this.#pending = undefined
      this.done = step.done === true
      if (this.done) break
      items.push(JSON.stringify(step.value))
      size += items.at(-1).length
    }
    return new Raw(`{"items":[${items.join(',')}],"done":${this.done}}`)
  }

  close() {
    this.#release()
    this.#iterator.return?.().catch(() => {}) // nobody is left to tell
  }
}
