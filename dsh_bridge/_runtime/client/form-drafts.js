// The text of lists that dsh has not saved yet, by field. A list may hold words that its owner
// wants hidden, so this goes into the tab's own storage only for the moment of a reload.

import bundle from './bundle.json'
import { contained } from './slots.js'

const KEY = `dsh-bridge.drafts ${bundle.package}`

export const drafts = new Map(contained(() => JSON.parse(sessionStorage.getItem(KEY))))
contained(() => sessionStorage.removeItem(KEY))
addEventListener('pagehide', () => sessionStorage.setItem(KEY, JSON.stringify([...drafts])))
