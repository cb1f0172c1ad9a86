// What a command has said about its progress and its result. dsh's log keeps only the reply's
// text, so the rest is kept here, under the command's id. That id is unique across sessions and
// restarts, and a fork inherits it, so a fork shows the same cards.

import { mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { dshHome, fileName } from './environment.mjs'
import { HostError } from './errors.mjs'
import { Recent } from './recent.mjs'
import { panelId } from './widgets.mjs'

const KEPT_ON_DISK = 500
const KEPT_IN_MEMORY = 50

class Card {
  /** `phase` goes from running, perhaps by way of cancelling, to done, cancelled or interrupted. */
  state = { phase: 'running' }

  /** By the path that the plugin was told: where dsh finds the file, and its size and hash. */
  written = new Map()

  constructor(id, command, invocation) {
    Object.assign(this, { id, command, invocation, session: invocation.session.id })
  }

  progress(progress) {
    this.state.progress = progress
  }

  finish({ declined, file: path, ...result }) {
    if (declined) return void (this.state.phase = 'cancelling')
    const file = this.written.get(path)
    if (path && !file) throw new HostError('NOT_WRITTEN', 'this command did not write that file')
    const { name, parameters } = result.panel ?? {}
    result.panel &&= { id: panelId(this.invocation.plugin, name), parameters }
    Object.assign(this.state, { result, file })
  }

  /** The bridge failed after all, and its message matters more than the plugin's result. */
  discard() {
    this.state = { phase: this.state.phase }
  }

  cancel() {
    this.state.phase = 'cancelling'
    this.invocation.cancel()
  }
}

export class Cards {
  running = new Map()
  #ended = new Recent(KEPT_IN_MEMORY)
  #folder

  constructor(bundle) {
    this.#folder = join(dshHome(), 'dsh-bridge', 'cards', bundle.package)
  }

  open(id, command, invocation) {
    return this.running.set(id, new Card(id, command, invocation)).get(id)
  }

  async close({ id, command, session, state: { phase, result, file } }, pageLeft, reply) {
    const state = { phase: phase === 'cancelling' ? 'cancelled' : 'done', result, file }
    // dsh logs no reply of ours once the page has left, and it may say what was sent by then.
    if (pageLeft) Object.assign(state, { phase: 'interrupted', reply })
    this.running.delete(id)
    this.#ended.set(id, { id, command, session, state })
    // A card that cannot be stored falls back to the reply's text. The command has not failed.
    if (result || state.phase !== 'done') await this.#save(id, state).catch(() => {})
  }

  /** The session's newest card, or that of the run of the command `ended` that ended last. */
  latest(session, ended) {
    const cards = [...this.#ended.values(), ...(ended ? [] : this.running.values())]
    return cards.findLast((card) => card.session === session && (!ended || card.command === ended))
  }

  /** The card's state, if it has one. */
  async read(id) {
    const card = this.running.get(id) ?? this.#ended.get(id)
    return card?.state ?? readFile(this.#path(id), 'utf8').then(JSON.parse).catch(() => {})
  }

  #path(id) {
    return join(this.#folder, `${fileName(id)}.json`)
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
