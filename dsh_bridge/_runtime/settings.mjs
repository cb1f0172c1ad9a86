// A JSON Schema as dsh settings. How dsh 0.1 and 0.2 differ is known only here.

import { createRequire } from 'node:module'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { dshHome } from './environment.mjs'

const SCHEMASTERY = '@deepseek-ai/schemastery'

// A folder linked into dsh 0.1 cannot resolve the package by itself, but the profiles can.
const Schema = await import(SCHEMASTERY)
  .catch(() => {
    const fromProfile = createRequire(join(dshHome(), 'profiles', 'index.js'))
    return import(pathToFileURL(fromProfile.resolve(SCHEMASTERY)).href)
  })
  .then((module) => module.default)
  .catch(() => undefined)

const hasVolatileFields = typeof Schema?.string().volatile === 'function'

const COMPLAINTS = {
  en: (name) => `The setting ${name} is not valid.\nCorrect it on the plugin's settings page.`,
  'zh-CN': (name) => `设置项 ${name} 的值无效。\n请在插件的设置页中更正。`,
  ja: (name) => `設定 ${name} の値が正しくありません。\nプラグインの設定ページで修正してください。`,
}

/**
 * dsh refuses an edit that does not fit the schema, which is good. But over a bad value that is
 * already in a file, 0.2 drops the row and 0.1 does not start. So such a value is let in: the
 * command can then name it, and the form can correct it.
 */
export class RowSettings {
  #row
  #read
  #mounted = false
  #listeners = new Set()

  constructor(row) {
    this.#row = row
    /** The row's `Config` export. dsh 0.1 takes its schema in `watch` instead. */
    this.Config = hasVolatileFields ? this.#forgivingAtStart(convert(row.settings)) : undefined
  }

  watch(ctx, config) {
    if (!hasVolatileFields) return this.#register(ctx, config ?? {})
    this.#read = () => snapshot(this.#row.settings, config)
    ctx.on('loader/volatile-update', () => this.#changed())
    ctx.effect(() => {
      this.#mounted = true
      return () => void (this.#mounted = false)
    })
  }

  /** The settings as they are at this moment. */
  read() {
    return this.#read()
  }

  /** False if the row's `enabled` setting is off, or the one named `when`. */
  isOn(when) {
    const values = this.read()
    const isSet = (name) => values[name] ?? this.#row.settings.properties[name]?.default ?? true
    return isSet('enabled') === true && (!when || isSet(when) === true)
  }

  /** Returns the function that stops it. */
  onChange(listener) {
    this.#listeners.add(listener)
    return () => void this.#listeners.delete(listener)
  }

  /** Why a command cannot run, if a value is bad and the plugin does not check its own. */
  complaint() {
    const { settings: schema, languageSetting } = this.#row
    if (!Schema || schema['x-checked-by-plugin']) return undefined
    const values = this.read()
    const [name] = misfits(schema, values)
    return name && (COMPLAINTS[values[languageSetting]] ?? COMPLAINTS.en)(name)
  }

  #changed() {
    for (const listener of this.#listeners) listener()
  }

  #forgivingAtStart(Config) {
    const standard = Config['~standard'] // how dsh checks both a row at its start and an edit
    const { settings: schema } = this.#row
    const validate = (values) => {
      if (!this.#mounted) Config.dict = convert(schema, misfits(schema, values)).dict
      return standard.validate(values)
    }
    return Object.defineProperty(Config, '~standard', { value: { ...standard, validate } })
  }

  #register(ctx, config) {
    const { name, settings: schema } = this.#row
    let scope
    this.#read = () => scope?.get() ?? config
    if (!Schema) return
    ctx.inject(['settings'], ({ settings }) => {
      const register = (unchecked) =>
        settings.register(name, convert(schema, unchecked), { base: config })
      try {
        scope = register(misfits(schema, config))
      } catch {
        scope = register(Object.keys(schema.properties)) // the bad one is in settings.yaml
      }
      scope.watch(() => this.#changed())
      this.#changed()
    })
  }
}

/** The names of the top-level settings whose values dsh would refuse. */
function misfits({ properties = {} }, values) {
  return Object.keys(properties).filter(
    (name) => convert(properties[name])['~standard'].validate(values?.[name]).issues,
  )
}

function snapshot(field, value) {
  if (typeof value?.get === 'function') return value.get()
  return mapValues(field.properties, (child, key) => snapshot(child, value?.[key]))
}

/** The properties named in `unchecked` take any value. */
function convert(field, unchecked = []) {
  if (field.type !== 'object') return editable(convertLeaf(field), field)
  const convertChild = (child, name) =>
    unchecked.includes(name) ? editable(Schema.any(), child) : convert(child)
  return Schema.object(mapValues(field.properties, convertChild))
}

function editable(schema, field) {
  const leaf = schema.default(field.default)
  return hasVolatileFields ? leaf.volatile() : leaf
}

function convertLeaf(field) {
  if (field.enum) return Schema.union(field.enum)
  if (field.type === 'string') return Schema.string()
  if (field.type === 'boolean') return Schema.boolean()
  if (field.type === 'array') return Schema.array(Schema.string())
  let number = field.type === 'integer' ? Schema.number().step(1) : Schema.number()
  if ('minimum' in field) number = number.min(field.minimum)
  if ('maximum' in field) number = number.max(field.maximum)
  return number
}

function mapValues(object = {}, change) {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]))
}
