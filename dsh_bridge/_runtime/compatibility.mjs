// A dsh that this shim was not written for: one that is too old, or whose services have changed.

import { existsSync, lstatSync, readFileSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import { Failure, HostError } from './errors.mjs'

// How V8 words code that has met an object of another shape. dsh's own refusals read otherwise.
const WRONG_SHAPE = /is not a function|is not (async )?iterable|^Cannot (read|destructure) propert/

const packageIn = (path) => JSON.parse(readFileSync(path, 'utf8'))
const numbersOf = (version) => /\d+\.\d+\.\d+/.exec(version)?.[0]

/** For dsh 0.1, whose script is `lib/bin.js` in its package, or in PyPI's 0.1.5 stands beside that. */
function packageOfScript() {
  const script = process.argv[1]
  const isLinked = lstatSync(script).isSymbolicLink() // `realpath` fails inside PyPI's executable
  const places = ['../node_modules/@deepseek-ai/dsh/package.json', '../../package.json']
  return places.map((place) => join(isLinked ? realpathSync(script) : script, place)).find(existsSync)
}

/** Undefined if dsh was started in a way that does not tell. */
function dshVersion(ctx) {
  try {
    const { name, version } = packageIn(ctx.get('profileContext')?.installAnchor ?? packageOfScript())
    return name === '@deepseek-ai/dsh' ? version : undefined
  } catch {
    return undefined
  }
}

/** Gives the `Failure` that every handler would end in, if there is one. */
export function tooOld(ctx, bundle) {
  const version = dshVersion(ctx)
  const oldest = numbersOf(packageIn(join(bundle.root, 'package.json')).engines?.dsh)
  const isOlder = oldest && numbersOf(version)?.localeCompare(oldest, 'en', { numeric: true }) < 0
  return isOlder ? new Failure('dsh-too-old', { version, oldest }) : undefined
}

/**
 * Make one call into dsh. If a service is not what the call expects, Python gets `SERVICE_CHANGED`,
 * and the invocation keeps the `changed` service for the reply.
 */
export async function namingChanges(invocation, call) {
  const { ctx } = invocation
  const used = []
  const get = (name) => watched(name, ctx.get(name), used)
  try {
    return await call({ __proto__: invocation, ctx: { get, on: (...args) => ctx.on(...args) } })
  } catch (error) {
    if (error?.name !== 'TypeError' || !WRONG_SHAPE.test(error.message) || !used.length) throw error
    // The call may have used other services since, to clean up.
    const gone = used.findLast(({ member, missing }) => missing && error.message.includes(`.${member} `))
    const { name, member } = gone ?? used.at(-1)
    const service = member ? `${name}.${member}` : name
    invocation.changed = { service, dsh: `dsh ${dshVersion(ctx) ?? ''}`.trim() }
    throw new HostError('SERVICE_CHANGED', service)
  }
}

/** The service, which notes in `used` each member that is asked of it. */
function watched(name, service, used) {
  if (!service) return void used.push({ name })
  const get = (_, member) => {
    const value = service[member]
    used.push({ name, member: String(member), missing: value === undefined })
    return typeof value === 'function' ? (...args) => service[member](...args) : value
  }
  return new Proxy({}, { get })
}
