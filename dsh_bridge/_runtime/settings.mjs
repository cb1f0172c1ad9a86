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

/**
 * dsh refuses an edit that does not fit the schema, which is good. But over a bad value that is
 * already in a file, 0.2 drops the row and 0.1 does not start. So such a value is let in: for
 * Python to judge: the command names it, and the form can correct it.
 */
export class RowSettings {
  #row
  #mounted = false

  /** Gives the settings as they are at this moment. */
  read

  constructor(row) {
    this.#row = row
    /** The row's `Config` export. dsh 0.1 takes its schema in `watch` instead. */
    this.Config = hasVolatileFields ? this.#forgivingAtStart(convert(row.settings)) : undefined
  }

  watch(ctx, config, onChange) {
    if (!hasVolatileFields) return this.#register(ctx, config ?? {}, onChange)
    this.read = () => snapshot(this.#row.settings, config)
    ctx.on('loader/volatile-update', onChange)
    ctx.effect(() => {
      this.#mounted = true
      return () => void (this.#mounted = false)
    })
  }

  get language() {
    return this.read()[this.#row.languageSetting]
  }

  /** False if the row's `enabled` setting is off, or the one named `when`. */
  isOn(when) {
    const values = this.read()
    const isSet = (name) => values[name] ?? this.#row.settings.properties[name]?.default ?? true
    return isSet('enabled') === true && (!when || isSet(when) === true)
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

  #register(ctx, config, onChange) {
    const { name, settings: schema } = this.#row
    let scope
    this.read = () => scope?.get() ?? config
    if (!Schema) return
    ctx.inject(['settings'], ({ settings }) => {
      const register = (unchecked) =>
        settings.register(name, convert(schema, unchecked), { base: config })
      try {
        scope = register(misfits(schema, config))
      } catch {
        scope = register(Object.keys(schema.properties)) // the bad one is in settings.yaml
      }
      scope.watch(onChange)
      onChange()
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
