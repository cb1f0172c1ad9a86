// What went wrong in the background, where there is no command whose reply could say it.

import { say } from './forward.mjs'

const KEPT = 50

export class Notices {
  #recent = new Map()
  #changes

  constructor(changes) {
    this.#changes = changes
  }

  /** A later notice of the same kind replaces the earlier one. */
  post({ ctx, row, settings }, session, key, why) {
    const values = settings.read()
    const title = row.title[values[row.languageSetting]] ?? row.title.en
    const text = say({ row, settings: values }, key, { plugin: title, why })
    const id = `${session} ${row.name} ${key}`
    this.#recent.delete(id)
    this.#recent.set(id, { id: crypto.randomUUID(), session, text })
    for (const old of [...this.#recent.keys()].slice(0, -KEPT)) this.#recent.delete(old)
    ctx.logger?.warn('%s', text)
    this.#changes.announce()
  }

  /** What had failed has now worked. */
  withdraw({ row }, session, key) {
    if (this.#recent.delete(`${session} ${row.name} ${key}`)) this.#changes.announce()
  }

  dismiss(id) {
    for (const [key, notice] of this.#recent) if (notice.id === id) this.#recent.delete(key)
    this.#changes.announce()
  }

  get all() {
    return [...this.#recent.values()]
  }
}
