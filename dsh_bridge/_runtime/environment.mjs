// What a child process inherits from dsh.

import { homedir } from 'node:os'
import { join, resolve } from 'node:path'

export function dshHome() {
  const configured = process.env.DSH_HOME?.trim()
  if (!configured) return join(homedir(), '.dsh')
  return resolve(configured.replace(/^~(?=$|[\\/])/, homedir))
}

/** dsh's environment without its keys and tokens, by the rule that dsh has for its own tools. */
export function scrubbedEnvironment() {
  const kept = Object.entries(process.env).filter(
    ([name]) => !/KEY|PASSWORD|SECRET|TOKEN|^DSH_/i.test(name),
  )
  return Object.fromEntries(
    kept.map(([name, value]) => [name, /^no_proxy$/i.test(name) ? withoutBrackets(value) : value]),
  )
}

// dsh adds `[::1]` whenever a proxy is set, and httpx refuses to start with it.
function withoutBrackets(hosts) {
  return hosts.replaceAll('[::1]', '::1')
}
