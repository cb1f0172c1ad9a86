// What a command has said about its progress and its result. dsh's log keeps only the reply's
// text, so the rest is kept here, under the command's id. That id is unique across sessions and
// restarts, and a fork inherits it, so a fork shows the same cards.

import { mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { dshHome, fileName } from './environment.mjs'
import { HostError } from './errors.mjs'
import { Recent } from './recent.mjs'

const KEPT_ON_DISK = 500
const KEPT_IN_MEMORY = 50

/** Python's calls. A hook has no card, and they do nothing there. */
export const card = {
  progress({ card, plugin }, { panel, ...progress }) {
    if (card) card.progress = { ...progress, panel: panel && withId(plugin, panel) }
  },

  finish({ card, plugin, written }, { declined, file: path, ...result }) {
    if (!card) return
    if (declined) return void (card.phase = 'cancelling')
    const file = written.get(path)
    if (path && !file) throw new HostError('NOT_WRITTEN', 'this command did not write that file')
    result.panel &&= withId(plugin, result.panel)
    Object.assign(card, { result, file })
  },
}

function withId({ row }, { name, parameters }) {
  const hook = row.hooks.find((one) => ['page', 'chats'].includes(one.kind) && one.name === name)
  if (!hook) throw new HostError('NO_SUCH_PANEL', 'the plugin declares no panel of that name')
  return { id: hook.id, parameters }
}

/** A `phase` goes from running, perhaps by way of cancelling, to done, cancelled or interrupted. */
export class Cards {
  #running = new Map()
  #ended = new Recent(KEPT_IN_MEMORY)
  #folder

  constructor(bundle) {
    this.#folder = join(dshHome(), 'dsh-bridge', 'cards', bundle.package)
  }

  open(id, command, invocation) {
    const state = (invocation.card = { phase: 'running' })
    this.#running.set(id, { id, command, session: invocation.session.id, state, invocation })
  }

  cancel(id) {
    if (!this.#running.has(id)) return
    const { state, invocation } = this.#running.get(id)
    state.phase = 'cancelling'
    invocation.cancel()
  }

  async close(id, pageLeft, reply) {
    const { command, session, invocation } = this.#running.get(id)
    const { phase, result, file } = invocation.card
    const state = { phase: phase === 'cancelling' ? 'cancelled' : 'done', result, file }
    // dsh logs no reply of ours once the page has left, and it may say what was sent by then.
    if (pageLeft) Object.assign(state, { phase: 'interrupted', reply })
    this.#running.delete(id)
    this.#ended.set(id, { id, command, session, state })
    // A card that cannot be stored falls back to the reply's text. The command has not failed.
    if (result || state.phase !== 'done') await this.#save(id, state).catch(() => {})
  }

  /** The session's newest card, or that of the run of the command `ended` that ended last. */
  latest(session, ended) {
    const cards = [...this.#ended.values(), ...(ended ? [] : this.#running.values())]
    return cards.findLast((card) => card.session === session && (!ended || card.command === ended))
  }

  /** The card's state, if it has one. */
  async read(id) {
    const card = this.#running.get(id) ?? this.#ended.get(id)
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
