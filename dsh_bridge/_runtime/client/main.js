// The browser half of a bundle. Each feature is a function that fills some of dsh's slots.

import { tell } from './api.js'
import { mountBadges } from './badge.js'
import bundle from './bundle.json'
import { mountCards } from './card-places.js'
import { mountChatPanels } from './chat-panel.js'
import { mountFileTab } from './file-tab.js'
import { mountForms } from './form.js'
import { mountNotices } from './notices.js'
import { mountPages } from './page.js'
import { mountSentBack } from './sent-back.js'
import { whenReady } from './slots.js'
import styles from './styles.css'
import words from './words.json'

const FEATURES = [
  mountForms,
  mountCards,
  mountFileTab,
  mountBadges,
  mountPages,
  mountChatPanels,
  mountNotices,
  mountSentBack,
]

export function apply(ctx) {
  whenReady(ctx, ['locale'], (scope) => {
    scope.effect(() => scope.locale.register(bundle.package, words))
    scope.effect(addStyles)
    tellLanguage(scope)
  })
  for (const mount of FEATURES) whenReady(ctx, ['slots', 'locale'], mount)
}

/** Until the user picks a language it is the browser's, which the host half cannot know. */
function tellLanguage(ctx) {
  const report = () => tell('language', { shown: ctx.locale.getLocale().active })
  for (const event of ['locale/change', 'connection/reset']) ctx.on(event, report)
  report()
}

function addStyles() {
  const element = document.createElement('style')
  // Another bundle in the page may come from another version of the bridge.
  element.textContent = styles.replaceAll('[data-bridge]', `[data-bridge="${bundle.package}"]`)
  document.head.append(element)
  return () => element.remove()
}
