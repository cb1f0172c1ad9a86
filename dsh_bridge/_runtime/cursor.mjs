// Paging. A stored log and a model's live stream are both pulled through a cursor.

import { setTimeout as sleep } from 'node:timers/promises'
import { Raw } from './peer.mjs'

const PAGE_CHARS = 2 ** 20
const GATHER_MS = 25 // a round trip for each token would cost more than the token

function page(items, done) {
  return new Raw(`{"items":[${items.join(',')}],"done":${done}}`)
}

export class ArrayCursor {
  #items
  #position = 0

  constructor(items, release) {
    this.#items = items
    this.close = release
  }

  next() {
    const items = []
    for (let size = 0; this.#position < this.#items.length; this.#position++) {
      const json = JSON.stringify(this.#items[this.#position])
      size += json.length
      if (size > PAGE_CHARS && items.length) break
      items.push(json)
    }
    this.done = this.#position === this.#items.length
    return page(items, this.done)
  }
}

export class StreamCursor {
  #iterator
  #pending
  #abort

  constructor(stream, abort) {
    this.#iterator = stream[Symbol.asyncIterator]()
    this.#abort = abort
  }

  /** Wait for one item, then briefly for more. */
  async next() {
    const items = []
    let size = 0
    let deadline
    while (size < PAGE_CHARS) {
      this.#pending ??= this.#iterator.next()
      const step = await (deadline ? Promise.race([deadline, this.#pending]) : this.#pending)
      if (!step) break
      this.#pending = undefined
      this.done = step.done === true
      if (this.done) break
      items.push(JSON.stringify(step.value))
      size += items.at(-1).length
      deadline ??= sleep(GATHER_MS)
    }
    return page(items, this.done === true)
  }

  close() {
    this.#abort()
    this.#iterator.return?.().catch(() => {}) // nobody is left to tell
  }
}
