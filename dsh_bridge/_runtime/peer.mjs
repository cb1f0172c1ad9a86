// One end of a two-way JSON-RPC 2.0 connection, one frame a line.

import { HostError, Unavailable } from './errors.mjs'

export const MAX_FRAME_BYTES = 64 * 2 ** 20
const NEWLINE = 10

/** A result that is JSON text already, so that a page of events is serialised only once. */
export class Raw {
  constructor(json) {
    this.json = json
  }
}

/** The other end's error reply. */
export class RemoteError extends Error {
  constructor({ code, message, data }) {
    super(message)
    this.code = data?.code ?? code
  }
}

export class Peer {
  #output
  #methods
  #nextId = 1
  #waiting = new Map()
  #running = new Map()
  #partial = []
  #partialBytes = 0
  #closedBy

  /** Each of `methods` is `(params, signal) => result`. */
  constructor(output, methods) {
    this.#output = output
    this.#methods = methods
  }

  /** Take the next bytes from the wire. Throws if they cannot be frames. */
  feed(chunk) {
    // Not `readline`, which also splits at U+2028 and has no size limit.
    for (let end; (end = chunk.indexOf(NEWLINE)) >= 0; chunk = chunk.subarray(end + 1)) {
      if (this.#partialBytes + end >= MAX_FRAME_BYTES) throw new HostError('FRAME_TOO_LARGE')
      const line = Buffer.concat([...this.#partial, chunk.subarray(0, end)]).toString()
      this.#partial = []
      this.#partialBytes = 0
      // A `sitecustomize` can print before Python has moved the wire out of reach.
      if (line.startsWith('{"jsonrpc"')) this.#route(JSON.parse(line))
    }
    this.#partial.push(chunk)
    this.#partialBytes += chunk.length
    if (this.#partialBytes >= MAX_FRAME_BYTES) throw new HostError('FRAME_TOO_LARGE')
  }

  /** Aborting `signal` asks the other end to stop; the promise still waits for its reply. */
  async request(method, params, signal) {
    if (this.#closedBy) throw this.#closedBy
    const id = this.#nextId++
    const cancel = () => this.#send({ method: '$/cancel', params: { id } })
    signal?.addEventListener('abort', cancel)
    try {
      return await new Promise((resolve, reject) => {
        this.#waiting.set(id, { resolve, reject })
        this.#send({ id, method, params })
      })
    } finally {
      this.#waiting.delete(id)
      signal?.removeEventListener('abort', cancel)
    }
  }

  /** Fail every request, now and later, with `error`, and abort every running method. */
  close(error) {
    this.#closedBy ??= error
    for (const { reject } of this.#waiting.values()) reject(this.#closedBy)
    for (const controller of this.#running.values()) controller.abort()
  }

  #route(frame) {
    if (frame.method === '$/cancel') this.#running.get(frame.params.id)?.abort()
    else if (frame.method) this.#handle(frame)
    else if (frame.error) this.#waiting.get(frame.id)?.reject(new RemoteError(frame.error))
    else this.#waiting.get(frame.id)?.resolve(frame.result)
  }

  async #handle({ id, method, params }) {
    const controller = new AbortController()
    this.#running.set(id, controller)
    try {
      if (!Object.hasOwn(this.#methods, method)) throw new HostError('NO_SUCH_METHOD')
      const result = await this.#methods[method](params, controller.signal)
      if (id === undefined) return // a notification has no reply
      const json = result instanceof Raw ? result.json : JSON.stringify(result ?? null)
      this.#write(`{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":${json}}`)
    } catch (error) {
      if (id !== undefined) this.#send({ id, error: describe(error) })
    } finally {
      this.#running.delete(id)
    }
  }

  #send(frame) {
    this.#write(JSON.stringify({ jsonrpc: '2.0', ...frame }))
  }

  #write(json) {
    const line = Buffer.from(`${json}\n`)
    if (line.length > MAX_FRAME_BYTES) throw new HostError('FRAME_TOO_LARGE')
    if (!this.#closedBy) this.#output.write(line)
  }
}

function describe(error) {
  const message = String(error?.message ?? error).slice(0, 2000)
  if (error instanceof Unavailable) return { code: -32001, message }
  const code = typeof error?.code === 'string' ? error.code : (error?.name ?? 'UNKNOWN')
  return { code: -32000, message, data: { code } }
}
