// The language that a row speaks. It is chosen here, since the shim must speak without Python too.

import { readFileSync } from 'node:fs'

const PHRASES = JSON.parse(readFileSync(new URL('./phrases.json', import.meta.url), 'utf8'))

export function languageOf({ bundle, row, settings }) {
  const { picked, shown } = bundle.pageLanguage
  const names = [settings.language, bundle.mainSettings()?.language, picked, shown]
  const stems = names.map((name) => String(name).trim().toLowerCase().split(/[-_. ]/)[0])
  const known = stems.find((stem) => Object.hasOwn(bundle.languages, stem))
  return bundle.languages[known] ?? (row.languageSetting ? 'zh-CN' : 'en')
}

export function say(plugin, key, values) {
  const phrases = PHRASES[languageOf(plugin)]
  return (phrases[key] ?? phrases.fault).replace(/\{(\w+)\}/g, (_, name) => values[name])
}

/** `picked` is the user's choice in dsh. Until there is one, a page tells which it has `shown`. */
export function notePageLanguage(bundle, source, name) {
  if (bundle.pageLanguage[source] === name) return
  bundle.pageLanguage[source] = name
  bundle.changes.inSettings()
}

/** dsh 0.2 can only describe every row at once, which is too slow for its boot. So it waits till now. */
export function readPickedLanguage({ ctx, bundle }) {
  const settings = ctx.get('settings')
  if (!settings || bundle.pageLanguage.isRead) return
  bundle.pageLanguage.isRead = true
  notePageLanguage(bundle, 'picked', settings.describe?.().find(({ ns }) => ns === 'locale')?.value.preference)
}

export function followPickedLanguage(plugin) {
  plugin.ctx.inject(['settings'], (scope) => {
    scope.on('settings/document-updated', (ns) => {
      if (ns !== 'locale') return
      plugin.bundle.pageLanguage.isRead = false
      Promise.resolve(plugin).then(readPickedLanguage) // dsh announces a change as it describes
    })
  })
}
