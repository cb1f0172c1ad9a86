// Paging. A stored log and a model's live stream are both pulled through a cursor.

import { addAbortListener } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { HostError } from './errors.mjs'
import { Raw } from './peer.mjs'

const PAGE_CHARS = 2 ** 20
const GATHER_MS = 25 // a round trip for each token would cost more than the token
let nextId = 1

/** Its id. `release` is called once: at the last item, on request, or when the handler ends. */
export function openCursor({ cursors, signal }, iterator, release) {
  const id = nextId++
  function close() {
    if (!cursors.delete(id)) return
    ending[Symbol.dispose]()
    release()
    iterator.return?.().catch(() => {}) // nobody is left to tell
  }
  cursors.set(id, { iterator, close })
  const ending = addAbortListener(signal, close)
  return id
}

export const cursor = {
  /** Wait for one item, then briefly for more. */
  async next({ cursors }, { cursor: id }) {
    const open = cursors.get(id)
    if (!open) throw new HostError('NO_SUCH_CURSOR')
    const items = []
    let step
    for (let size = 0, deadline; size < PAGE_CHARS; deadline ??= sleep(GATHER_MS)) {
      open.pending ??= open.iterator.next()
      step = await (deadline ? Promise.race([deadline, open.pending]) : open.pending)
      if (!step || step.done) break
      open.pending = undefined
      items.push(JSON.stringify(step.value))
      size += items.at(-1).length
    }
    if (step?.done) open.close()
    return new Raw(`{"items":[${items.join(',')}],"done":${Boolean(step?.done)}}`)
  },

  close: ({ cursors }, { cursor: id }) => cursors.get(id)?.close(),
}
