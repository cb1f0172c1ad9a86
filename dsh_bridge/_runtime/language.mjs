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

export function followPickedLanguage({ ctx, bundle }) {
  ctx.inject(['settings'], (scope) => {
    // dsh 0.2 can only describe every row at once, and it does so as it announces a change.
    const read = () => {
      const locale = scope.settings.describe().find(({ ns }) => ns === 'locale')
      notePageLanguage(bundle, 'picked', locale?.value.preference)
    }
    scope.on('settings/document-updated', (ns) => ns === 'locale' && Promise.resolve().then(read))
    read()
  })
}
