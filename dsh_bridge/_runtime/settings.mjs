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

/** The row's `Config` export. dsh 0.1 gets none, since a bad value would stop it from starting. */
export function configOf(row) {
  return hasVolatileFields ? convert(row.settings) : undefined
}

/** A function that gives the row's settings as they are at that moment. */
export function watchSettings(ctx, row, config = {}) {
  if (hasVolatileFields) return () => snapshot(row.settings, config)
  let scope
  ctx.inject(['settings'], ({ settings }) => {
    try {
      scope = settings.register(row.name, convert(row.settings), { base: config })
    } catch {
      // The row's own values then go to Python, which names the bad one.
    }
  })
  return () => scope?.get() ?? config
}

function snapshot(field, value) {
  if (field.type !== 'object') return value?.get()
  return mapValues(field.properties, (child, key) => snapshot(child, value?.[key]))
}

function convert(field) {
  if (field.type === 'object') return Schema.object(mapValues(field.properties, convert))
  const leaf = convertLeaf(field).default(field.default)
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
