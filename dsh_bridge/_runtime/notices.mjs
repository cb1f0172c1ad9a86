// What went wrong in the background, where there is no command whose reply could say it.

import { languageOf, say } from './language.mjs'
import { Recent } from './recent.mjs'

export class Notices {
  #recent = new Recent(50)
  #changes

  constructor(changes) {
    this.#changes = changes
  }

  /** A later notice of the same kind replaces the earlier one. */
  post(plugin, session, key, why) {
    const { ctx, row } = plugin
    const text = say(plugin, key, { plugin: row.title[languageOf(plugin)] ?? row.title.en, why })
    this.#recent.set(`${session} ${row.name} ${key}`, { id: crypto.randomUUID(), session, text })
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
