// A row's settings form, made from its JSON Schema. How dsh 0.1 and 0.2 differ is known only here.

import { useSyncExternalStore } from 'react'
import { ask } from './api.js'
import bundle from './bundle.json'
import { h } from './elements.js'
import { Field } from './form-field.js'
import { inLanguage, same, valueAt } from './form-values.js'
import { fill, usePage, whenReady, worded } from './slots.js'

export function mountForms(ctx) {
  const rows = bundle.rows.filter((row) => Object.keys(row.settings.properties ?? {}).length)

  whenReady(ctx, ['configForms'], (scope) => {
    for (const row of rows) {
      const store = scope.configForms.get(row.name)
      const main = row === bundle.rows[0]
      const slot = main
        ? { name: 'plugins.bundle.config', key: bundle.package }
        : { name: 'plugins.row.config', key: `${bundle.package}#${row.name}` }
      // dsh lists the other rows below this form, where a long one hides them.
      const others = main ? rows.slice(1) : []
      fill(scope, slot, ({ view }) => view !== 'summary' && h(Form, { row, store, others }))
    }
  })

  whenReady(ctx, ['settingsScope'], (scope) => {
    for (const row of rows) {
      const store = scope.settingsScope.bind({ namespace: row.name })
      const slot = { name: 'settings.plugin.item', key: row.name }
      fill(scope, slot, () => h(Form, { row, store, titled: true }))
    }
  })
}

function Form({ row, store, titled, others = [] }) {
  const { t } = usePage()
  const snapshot = useSyncExternalStore(
    (listener) => store.subscribe(listener),
    () => store.getSnapshot(),
  )
  if (snapshot.status === 'loading') return null
  if (snapshot.status !== 'ready') return h('p', { className: 'hint' }, t('unavailable'))

  /** Whether dsh took the change. 0.1 does not say, so there the value that it now has tells. */
  async function write(change, expected, fallback) {
    const accepted = await store.mutate([change]).catch(() => false)
    return accepted ?? same(valueAt(store.getSnapshot().value, change.path) ?? fallback, expected)
  }

  function check(id, value, signal) {
    const body = JSON.stringify({ value, language: t('language') })
    return ask('check', { id }, { method: 'POST', body, signal })
  }

  function draw(schema, path) {
    const field = inLanguage(schema, t('language'), path.at(-1))
    const key = path.join('.')
    if (field.type === 'object') return h(Group, { key, field }, drawAll(field, path))
    const initial = valueAt(snapshot.base, path) ?? field.default
    const id = `${row.name}/setting/${key}`
    return h(Field, {
      key,
      place: id,
      name: key,
      field,
      initial,
      value: valueAt(snapshot.value, path) ?? field.default,
      disabled: snapshot.writable === false,
      revision: JSON.stringify([snapshot.value, t('language')]),
      hasHook: bundle.hooks.some((hook) => hook.id === id),
      check: check.bind(null, id),
      save: (value) => write({ op: 'set', path, value }, value, field.default),
      reset: () => write({ op: 'unset', path }, initial, field.default),
    })
  }

  function drawAll({ properties = {} }, path) {
    return Object.entries(properties).map(([name, child]) => draw(child, [...path, name]))
  }

  const names = others.map(({ title }) => worded(title, t)).join(t('comma'))
  return h(
    'form',
    { className: 'form', noValidate: true, onSubmit: (event) => event.preventDefault() },
    h('h4', null, titled ? worded(row.title, t) : t('settings')),
    h('p', { className: 'hint' }, t(snapshot.writable === false ? 'readOnly' : 'savedAtOnce')),
    names && h('p', { className: 'hint' }, t('otherRows', { names })),
    drawAll(row.settings, []),
  )
}

function Group({ field, children }) {
  return h(
    'fieldset',
    null,
    h('legend', null, field.title),
    field.description && h('p', { className: 'hint' }, field.description),
    children,
  )
}
