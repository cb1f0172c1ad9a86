// What a command has said about its progress and its result. dsh's log keeps only the reply's
// text, so the rest is kept here, under the command's id. That id is unique across sessions and
// restarts, and a fork inherits it, so a fork shows the same cards.

import { createHash } from 'node:crypto'
import { mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setImmediate as breathe } from 'node:timers/promises'
import { dshHome } from './environment.mjs'
import { HostError } from './errors.mjs'
import { panelId } from './widgets.mjs'

const KEPT_ON_DISK = 500
const KEPT_IN_MEMORY = 50
const HASHED_AT_ONCE = 2 ** 20

class Card {
  #written = new Map()
  #invocation
  #request
  #save

  /** `phase` goes from running, perhaps by way of cancelling, to done, cancelled or interrupted. */
  state = { phase: 'running' }

  constructor(command, request, invocation, save) {
    this.id = request.commandId
    this.session = request.agent.session.id
    this.command = command
    this.#request = request
    this.#invocation = invocation
    this.#save = save
  }

  get running() {
    return this.#invocation !== undefined
  }

  progress(progress) {
    this.state.progress = progress
  }

  /** `path` is what the plugin was told, and `location` is where dsh's file service finds it. */
  wrote(path, location, text) {
    this.#written.set(path, { location, fingerprint: fingerprint(text) })
  }

  async finish({ declined, file: path, ...result }) {
    if (declined) return void (this.state.phase = 'cancelling')
    const written = this.#written.get(path)
    if (path && !written) throw new HostError('NOT_WRITTEN', 'this command did not write that file')
    const panel = result.panel && panelId(this.#invocation.row, result.panel.name)
    if (panel) result.panel = { id: panel, parameters: result.panel.parameters }
    const file = written && { path, location: written.location, ...(await written.fingerprint) }
    Object.assign(this.state, { result, file })
  }

  /** The bridge failed after all, and its message matters more than the plugin's result. */
  discard() {
    this.state = { phase: this.state.phase }
  }

  cancel() {
    if (!this.running) return
    this.state.phase = 'cancelling'
    this.#invocation.cancel()
  }

  async close(reply) {
    const { result, file } = this.state
    let phase = this.state.phase === 'cancelling' ? 'cancelled' : 'done'
    if (this.#request.signal.aborted) phase = 'interrupted'
    // dsh logs no reply of ours once the page has left, and it may say what was sent by then.
    this.state = { phase, result, file, ...(phase === 'interrupted' && { reply }) }
    this.#invocation = this.#request = undefined
    this.endedAt = performance.now()
    if (result || phase !== 'done') await this.#save(this.state)
  }
}

export class Cards {
  #recent = new Map()
  #folder

  constructor(bundle) {
    this.#folder = join(dshHome(), 'dsh-bridge', 'cards', bundle.package)
  }

  open(command, request, invocation) {
    // A card that cannot be stored falls back to the reply's text. The command has not failed.
    const save = (state) => this.#save(request.commandId, state).catch(() => {})
    const card = new Card(command, request, invocation, save)
    this.#recent.set(card.id, card)
    for (const old of [...this.#recent.values()].slice(0, -KEPT_IN_MEMORY)) {
      if (!old.running) this.#recent.delete(old.id)
    }
    return card
  }

  latest(session) {
    return [...this.#recent.values()].findLast((card) => card.session === session)
  }

  /** Of the session's runs of `command`, the one that ended last. */
  lastEnded(session, command) {
    const runs = [...this.#recent.values()].filter(
      (card) => card.session === session && card.command === command && !card.running,
    )
    return runs.sort((one, other) => one.endedAt - other.endedAt).at(-1)
  }

  cancel(id) {
    this.#recent.get(id)?.cancel()
  }

  /** The card's state, if it has one. */
  async read(id) {
    if (this.#recent.has(id)) return this.#recent.get(id).state
    return await readFile(this.#path(id), 'utf8')
      .then(JSON.parse)
      .catch(() => undefined)
  }

  #path(id) {
    return join(this.#folder, `${createHash('sha256').update(id).digest('hex').slice(0, 32)}.json`)
  }

  async #save(id, state) {
    await mkdir(this.#folder, { recursive: true, mode: 0o700 })
    await writeFile(this.#path(id), JSON.stringify(state), { mode: 0o600 })
    const paths = (await readdir(this.#folder)).map((name) => join(this.#folder, name))
    if (paths.length <= KEPT_ON_DISK) return
    const dated = await Promise.all(paths.map(async (path) => [(await stat(path)).mtimeMs, path]))
    dated.sort(([one], [other]) => other - one)
    await Promise.all(dated.slice(KEPT_ON_DISK).map(([, path]) => rm(path, { force: true })))
  }
}

/** The size and hash of `text` as UTF-8, in slices, since a large one would hold up all of dsh. */
async function fingerprint(text) {
  const hash = createHash('sha256')
  let size = 0
  for (let start = 0, end; start < text.length; start = end) {
    end = start + HASHED_AT_ONCE
    if (text.codePointAt(end - 1) > 0xffff) end++ // keep a surrogate pair together
    const bytes = Buffer.from(text.slice(start, end))
    hash.update(bytes)
    size += bytes.length
    await breathe()
  }
  return { size, sha256: hash.digest('hex') }
}
